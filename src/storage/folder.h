/* Reads one directory, and tells its images from its subdirectories and the rest. */
#pragma once

#include "storage/names.h"
#include "storage/walk.h"

struct folder {
    struct names images, directories; /* each in the order of strcmp() */
    int64_t passed_over;
};

/* `path` starts at `base`, as in openat(). Fails with CUIMG_ERROR_IO if the directory cannot be
 * read. The caller frees the names even then. */
bool read_folder(struct folder *folder, int base, const char *path, struct walk_watcher *watcher,
                 struct pool *pool, cuimg_error *error);
