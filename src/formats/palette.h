/* Pictures whose samples are indices into a table of colours. */
#pragma once

#include "formats/format.h"

/* Has no colours yet. Whatever entries stay unset are opaque black. */
struct palette empty_palette(void);

/* Says in the decoder what the file's palette means, and returns the channels of the rows: 1 where
 * the options ask for the indices. */
int adopt_palette(struct decoder *decoder, const struct palette *palette,
                  const struct read_options *options);

/* Makes `count` pixels of 3 or 4 channels; for 1 channel, copies the indices. */
void look_up_colours(const struct palette *palette, int channels, uint8_t *restrict to,
                     const uint8_t *restrict indices, int64_t count, cuimg_warnings *warnings);
