/* BMP's run-length codes. */
#pragma once

#include "formats/bitmap.h"

/* A bitmap's decompress(), for indices of 4 or 8 bits. Pixels that the codes skip stay 0. */
bool decompress_bmp_runs(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                         cuimg_error *error);
