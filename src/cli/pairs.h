/* Matches the images of two trees. */
#pragma once

#include "cuimg.h"

struct pair {
    const char *paths[2]; /* NULL on the side that has no counterpart */
    int64_t indices[2];   /* in the listings */
    const char *name;     /* the end of a path that lies below its tree */
    bool ambiguous;       /* it has none because there are several to choose from */
};

struct pairs {
    struct pair *items;
    int64_t count;
    cuimg_listing *listings[2];
    char *paths; /* of all files, one after another */
};

/* Pairs files by relative path, and those that are left by the path without its extension. Two
 * roots that are no trees make one pair. `excluded` is as for cuimg_list_images(). The pairs
 * are to be freed even on failure. */
bool pair_images(struct pairs *pairs, char *const roots[2], const char *excluded,
                 cuimg_context *context, cuimg_error *error);
void pairs_free(struct pairs *pairs);

/* Fails, naming it, if either side is a directory or an archive that could not be read. */
bool pair_readable(const struct pairs *pairs, const struct pair *pair, cuimg_error *error);

/* The length of a path without its extension. */
size_t stem_length(const char *path);
