/* The LZW-coded pixels of a GIF's frame, through giflib. */
#pragma once

#include "formats/bitmap.h"

/* A bitmap's decompress(), for one whose offset is that of the frame's separator, and which is at
 * least as large as the frame reaches. */
bool decompress_gif_frame(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                          cuimg_error *error);
