/* Tells where an input is, in terms that outlast a move of the output, or of both trees. */
#pragma once

#include <pthread.h>

#include "run/record/entry.h"

struct origins {
    char base[PATH_MAX]; /* the record's real directory and a slash */
    uint64_t device;     /* of that directory */
    pthread_mutex_t lock;
    /* Saves the system calls that find a real path. */
    struct known_directory {
        uint64_t path;
        struct origin origin;
    } known[4096];
};

/* In nanoseconds. Unlike its dates, a file's birth cannot be set, and a move keeps it. */
bool find_birth(const char *path, int64_t *birth);

/* Fails, with errno, unless the directory exists. */
bool origins_begin(struct origins *origins, const char *directory);

/* Safe from several threads. A file in a directory that cannot be found matches no other. */
struct origin origin_of(struct origins *origins, const char *input);

static inline bool is_same_origin(struct origin a, struct origin b) {
    return a.absolute == b.absolute || a.relative == b.relative;
}
