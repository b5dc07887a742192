/* The default PNG encoder. kernels/png/ writes the same bytes on a GPU. */
#pragma once

#include "formats/format.h"

/* Drains `rows` into IDAT chunks. With `bilevel`, packs each 8-bit gray pixel into one bit. */
bool encode_png_pixels(struct row_source *rows, bool bilevel, struct sink *sink, struct pool *pool,
                       cuimg_error *error);
