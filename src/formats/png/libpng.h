/* Interlaced files, and compression at a zlib level, are left to libpng. It sees to pixels only,
 * and never to metadata. */
#pragma once

#include "formats/png/parser.h"

/* Fills in every row as a file that is not interlaced would store it, unfiltered. */
bool libpng_read_interlaced(const struct png_file *png, uint8_t *rows, int64_t pitch,
                            cuimg_error *error);

/* Drains `rows` into IDAT chunks at zlib level options->compression. */
bool libpng_write_pixels(struct row_source *rows, bool indexed, const struct write_options *options,
                         struct sink *sink, const struct pool *pool, cuimg_error *error);
