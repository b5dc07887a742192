/* What every reader does between a file's header and the rest of it. */
#pragma once

#include "formats/format.h"

/* For a decoder whose held_bytes are known, and whose rows will have this shape. Refuses a file
 * that cannot be decoded in the memory that the process may have, and else loads it, which may move
 * what was loaded. For READ_HEADER it does neither. */
bool load_rest(const struct decoder *decoder, struct shape shape, struct input *input,
               const struct read_options *options, cuimg_error *error);

/* Loads the file whatever the reading, where its description needs all of it. */
bool load_for_header(struct input *input, cuimg_error *error);

/* Refuses a file of several images, unless the caller has said what to do with them. */
bool check_pages(const struct decoder *decoder, const struct read_options *options,
                 cuimg_error *error);
