/* Compression at a zlib level is left to libpng. It sees to pixels only, and never to metadata. */
#pragma once

#include "formats/png/parser.h"

/* Drains `rows` into IDAT chunks at zlib level options->compression. */
bool libpng_write_pixels(struct row_source *rows, bool indexed, const struct write_options *options,
                         struct sink *sink, const struct pool *pool, cuimg_error *error);
