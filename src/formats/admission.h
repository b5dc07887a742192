/* What every reader does between a file's header and the rest of it. */
#pragma once

#include "formats/format.h"

/* For a decoder whose held_bytes are known, whose rows will have this shape, and which holds so
 * many of the file's bytes. Refuses a file that cannot be decoded in the memory that the process
 * may have, and else claims that. For READ_HEADER it does neither. */
bool admit(const struct decoder *decoder, struct shape shape, uint64_t file_bytes,
           const struct read_options *options, cuimg_error *error);

/* Admits the whole file and loads it, which may move what was loaded; but not for READ_HEADER. */
bool load_rest(const struct decoder *decoder, struct shape shape, struct input *input,
               const struct read_options *options, cuimg_error *error);

/* Loads the file whatever the reading, where its description needs all of it. */
bool load_for_header(struct input *input, cuimg_error *error);

/* Refuses a file of several images, unless the caller has said what to do with them. */
bool check_pages(const struct decoder *decoder, const struct read_options *options,
                 cuimg_error *error);
