#include "cli/warnings.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "cli/messages.h"

/* More than the library has. */
enum { MAX_KINDS = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kind_count {
    const char *kind;
    int64_t files;
} counts[MAX_KINDS + 1];

static bool is_first_of(const char *kind) {
    pthread_mutex_lock(&lock);
    struct kind_count *count = counts;
    while (count->kind && strcmp(count->kind, kind) != 0)
        count++;
    if (count < counts + MAX_KINDS)
        *count = (struct kind_count){kind, count->files + 1};
    const bool first = count->files <= 1;
    pthread_mutex_unlock(&lock);
    return first;
}

void say_warnings(const char *name, const cuimg_warnings *warnings) {
    for (int i = 0; i < warnings->count; i++)
        if (is_first_of(warnings->list[i].kind))
            say_warning("%s: warning: %s", name, warnings->list[i].message);
}

void say_warning_counts(void) {
    for (const struct kind_count *count = counts; count->kind; count++)
        if (count->files > 1)
            say_warning("warning: %s: %" PRId64 " more %s", count->kind, count->files - 1,
                        count->files == 2 ? "file" : "files");
    counts[0].kind = NULL;
}

void json_warnings(struct json *json, const cuimg_warnings *warnings) {
    json_begin_array(json, "warnings");
    for (int i = 0; warnings && i < warnings->count; i++)
        json_string(json, NULL, warnings->list[i].message);
    json_end_array(json);
}
