/* Reads one directory, and tells its images from its subdirectories and the rest. */
#pragma once

#include "core/pool.h"
#include "storage/selection.h"

struct folder {
    /* Set these, as is_left_out() takes them, and leave the rest zero. */
    const struct selection *selection;
    const char *prefix;
    size_t root_length;

    struct selected files;    /* in the order of strcmp() */
    struct names directories; /* likewise */
};

/* `path` starts at `base`, as in openat(). Fails with CUIMG_ERROR_IO if the directory cannot be
 * read. The caller frees the names even then. */
bool read_folder(struct folder *folder, int base, const char *path, struct pool *pool,
                 cuimg_error *error);

/* Whether a path leads to a regular file that has neither an image's extension nor its start. */
bool is_other_file(const char *path);
