#include "storage/selection.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* As with tar, a pattern may match any run of whole components, and * matches slashes too. */
static bool matches(const char *given, const char *path, const char *relative) {
    char pattern[PATH_MAX];
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    snprintf(pattern, sizeof pattern, "%.*s", (int)length, given);
    /* It reaches into the input's own path only by spelling that out. */
    const size_t literal = strcspn(pattern, "*?[\\");
    if (literal >= (size_t)(relative - path) && fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
        return true;
    const char *rest = strncmp(pattern, "./", 2) == 0 ? pattern + 2 : pattern;
    for (const char *start = relative; fnmatch(rest, start, FNM_LEADING_DIR) != 0; start++) {
        start = strchr(start, '/');
        if (!start)
            return false;
    }
    return true;
}

bool is_left_out(const struct selection *selection, const char *prefix, size_t root_length,
                 const char *name) {
    char path[2 * PATH_MAX];
    if (selection->pattern_count > 0)
        snprintf(path, sizeof path, "%s%s", prefix, name);
    for (int i = 0; i < selection->pattern_count; i++)
        if (matches(selection->patterns[i], path, path + root_length))
            return true;
    return false;
}

void notice_names(const struct selection *selection, int64_t count) {
    if (selection->watcher)
        selection->watcher->notice(selection->watcher, count);
}

bool select_file(struct selected *files, const char *name, bool is_other, cuimg_error *error) {
    return names_add(&files->names, name, error) &&
           buffer_append(&files->is_other, &is_other, sizeof is_other, error);
}

bool selected_drop(struct selected *files, const bool *marks, cuimg_error *error) {
    struct selected kept = {.passed_over = files->passed_over};
    bool ok = true;
    for (int64_t i = 0; ok && i < names_count(&files->names); i++)
        ok = marks[i] ||
             select_file(&kept, name_at(&files->names, i), files->is_other.data[i], error);
    selected_free(files);
    *files = kept;
    return ok;
}

void selected_free(struct selected *files) {
    names_free(&files->names);
    buffer_free(&files->is_other);
}

char *squeeze_slashes(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++)
        if (from[0] != '/' || from[1] != '/')
            *to++ = *from;
    *to = '\0';
    return path;
}

const char *plain_end(const char *path) {
    const char *end = path;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (strncmp(path, "..", (size_t)(slash - path)) == 0)
            end = slash + 1;
    return end;
}
