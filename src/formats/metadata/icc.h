/* ICC profiles, made and compared by Little CMS. */
#pragma once

#include "formats/metadata/colour_space.h"

/* By its header. */
bool icc_is_whole(struct bytes profile);
bool icc_suits(struct bytes profile, bool gray);

/* Fills an empty buffer, with the same bytes every time. CUIMG_ERROR_UNSUPPORTED is for numbers
 * that describe no colours. */
bool icc_make(struct buffer *profile, const struct colour_space *space, bool gray,
              cuimg_error *error);

/* Sets whether the profile gives that space's colours, to about one count in 255. */
bool icc_describes(struct bytes profile, const struct colour_space *space, bool *same,
                   cuimg_error *error);
