#include "cli/warnings.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "cli/messages.h"

/* More than the library has. */
enum { MAX_KINDS = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tally {
    const char *kind;
    int64_t files;
} tallies[MAX_KINDS + 1];

static bool is_first_of(const char *kind) {
    pthread_mutex_lock(&lock);
    struct tally *tally = tallies;
    while (tally->kind && strcmp(tally->kind, kind) != 0)
        tally++;
    if (tally < tallies + MAX_KINDS)
        *tally = (struct tally){kind, tally->files + 1};
    const bool first = tally->files <= 1;
    pthread_mutex_unlock(&lock);
    return first;
}

void say_warnings(const char *name, const cuimg_warnings *warnings) {
    for (int i = 0; i < warnings->count; i++)
        if (is_first_of(warnings->list[i].kind))
            say_warning("%s: warning: %s", name, warnings->list[i].message);
}

void say_warning_counts(void) {
    for (const struct tally *tally = tallies; tally->kind; tally++)
        if (tally->files > 1)
            say_warning("warning: %s: %" PRId64 " more %s", tally->kind, tally->files - 1,
                        tally->files == 2 ? "file" : "files");
    tallies[0].kind = NULL;
}

void json_warnings(struct json *json, const cuimg_warnings *warnings) {
    json_begin_array(json, "warnings");
    for (int i = 0; warnings && i < warnings->count; i++)
        json_string(json, NULL, warnings->list[i].message);
    json_end_array(json);
}
