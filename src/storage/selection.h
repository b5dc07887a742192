/* Which of the files in a directory or an archive a listing takes. */
#pragma once

#include "core/pool.h"
#include "storage/names.h"

/* Hears, from any thread, that a walk has come across `count` more names. */
struct walk_watcher {
    void (*notice)(struct walk_watcher *watcher, int64_t count);
};

enum { NAMES_PER_NOTICE = 1024 };

struct selection {
    const char *const *patterns; /* of what to leave out */
    int pattern_count;
    bool others;                  /* take files that are not images too */
    struct walk_watcher *watcher; /* or NULL */
    const struct pool *pool;      /* whose owner may interrupt the listing of an archive; or NULL */
};

/* Whether a pattern matches `name`, in a directory whose path and slash are `prefix`. The first
 * `root_length` bytes of that are the input which led there. */
bool is_left_out(const struct selection *selection, const char *prefix, size_t root_length,
                 const char *name);

void notice_names(const struct selection *selection, int64_t count);

/* What was taken. All zero is nothing. */
struct selected {
    struct names names;
    struct buffer is_other; /* a bool for each */
    int64_t passed_over;
};

bool select_file(struct selected *files, const char *name, bool is_other, cuimg_error *error);
/* Takes out each for which `marks` is true. */
bool selected_drop(struct selected *files, const bool *marks, cuimg_error *error);
void selected_free(struct selected *files);

/* Makes each run of slashes one, and returns the path. */
char *squeeze_slashes(char *path);

/* Of such a path, the longest end that stays inside whatever directory it is joined to, unless its
 * last component is "..". */
const char *plain_end(const char *path);
