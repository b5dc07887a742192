/* For encoders that take all of a picture at once. */
#pragma once

#include "formats/format.h"

/* Drains 8-bit rows into pixels without padding, which the caller frees. `channels` is the rows'
 * own number, or two more to repeat gray as RGB. */
uint8_t *load_whole(struct row_source *rows, int channels, cuimg_error *error);

/* An encoding_bytes() for those that hold nothing else. */
uint64_t whole_image_bytes(struct shape shape, const struct write_options *options);
