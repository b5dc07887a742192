/* Matches the images of two trees. */
#pragma once

#include "batch/names.h"
#include "core/pool.h"

struct pair {
    const char *paths[2]; /* NULL on the side that has no counterpart */
    const char *name;     /* the end of a path that lies below its tree */
    bool ambiguous;       /* it has none because there are several to choose from */
};

struct pairs {
    struct pair *items;
    int64_t count;
    struct names paths[2];
};

/* Pairs files by relative path, and those that are left by the path without its extension. Two
 * roots that are no directories make one pair. `excluded` is as for list_images(). The pairs are
 * to be freed even on failure. */
bool pair_images(struct pairs *pairs, char *const roots[2], const char *excluded, struct pool *pool,
                 cuimg_error *error);
void pairs_free(struct pairs *pairs);

/* The length of a path without its extension. */
size_t stem_length(const char *path);
