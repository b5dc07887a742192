/* The same rectangle of two images of one shape: the unit of work in comparing them. */
#pragma once

#include "core/image.h"
#include "cuimg/measure.h"

/* The widest tile. Its sums stay in the second-level cache. */
enum { TILE_WIDTH = 256 };

struct tile {
    const struct image *a, *b;
    int64_t left, width;
    struct row_range rows;
};

/* Row y of the tile, and `extra` pixels to its right, as numbers. */
void load_tile_row(const struct tile *tile, const struct image *image, int64_t y, int64_t extra,
                   double *restrict samples);

/* Byte for byte. */
bool tile_row_is_equal(const struct tile *tile, int64_t y);
