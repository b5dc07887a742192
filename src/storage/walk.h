/* Lists the images under some files, directories and archives. */
#pragma once

#include "core/pool.h"
#include "storage/listing.h"

/* How the members of an archive that is among the inputs are going to be read. */
enum archive_use {
    ARCHIVES_IN_ORDER,    /* with a cursor, where listing_is_in_order() */
    ARCHIVES_IN_ANY_ORDER /* for which a compressed tar is unpacked into a temporary file */
};

struct walk_options {
    struct selection selection;
    const char *excluded; /* unless NULL, a directory that is not entered from above, or a file */
    int listed_count; /* of the last inputs, which come from a list and keep their directories */
    enum archive_use archives;
    /* Which archives each become one again, with their other files too. */
    enum { REPACK_NONE, REPACK_LISTED, REPACK_ALL } repack;
};

/* A file that `inputs` names is listed unless a pattern matches it, and so is "-". A directory
 * gives, in an order that depends only on the names, the files below it that have an image's
 * extension or signature, and are not hidden; an archive likewise, in its own order. A missing
 * input is listed like a file, and so is a directory or an archive that could not be read. */
struct listing *list_inputs(char *const *inputs, int count, const struct walk_options *options,
                            struct pool *pool, cuimg_error *error);
