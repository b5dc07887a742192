/* ICC profiles of the simple kind: a curve for each channel, and a matrix.
 *
 * They are read and written here, with only Little CMS's arithmetic, so that an output's bytes do
 * not change with its version and judging each file's profile allocates nothing. */
#pragma once

#include "formats/metadata/colour_space.h"

/* By its header. */
bool icc_is_whole(struct bytes profile);
bool icc_suits(struct bytes profile, bool gray);

/* Whether the profile gives that space's colours, to about one count in 255. */
bool icc_describes(struct bytes profile, const struct colour_space *space);

/* Fills an empty buffer. CUIMG_ERROR_UNSUPPORTED is for numbers that describe no colours. */
bool icc_make(struct buffer *profile, const struct colour_space *space, bool gray,
              cuimg_error *error);
