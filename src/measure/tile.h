/* The same rectangle of two images of one size: the unit of work in comparing them. */
#pragma once

#include "core/image.h"
#include "cuimg/measure.h"

/* The widest tile. Its sums stay in the second-level cache. */
enum { TILE_WIDTH = 256, TILE_SAMPLES = TILE_WIDTH * MAX_CHANNELS };

/* They have pitches, and differ at most in the width of their floats. */
struct image_pair {
    cuimg_image a, b;
    double atol, rtol;
    double range; /* as in cuimg_difference */
    /* Floats are squared only after these have brought them near 1, since they may be huge, tiny,
     * or far from 0 for their range. The scale is a power of two. Integers have 0 and 1. */
    double origin, scale;
};

struct tile {
    const struct image_pair *pair;
    int64_t left, width;
    struct row_range rows;
};

static inline bool has_floats(const cuimg_image *image) {
    return image->shape.sample == CUIMG_F32 || image->shape.sample == CUIMG_F64;
}

void *pixel_at(const cuimg_image *image, int64_t x, int64_t y);

/* Row y of the tile, and `extra` pixels to its right, as numbers. */
void load_tile_row(const struct tile *tile, const cuimg_image *image, int64_t y, int64_t extra,
                   double *restrict samples);

/* Byte for byte. */
bool tile_row_is_equal(const struct tile *tile, int64_t y);

struct extent {
    double least, greatest;
};

/* Of b's finite samples. Where there is none, from infinity down to its negative. */
struct extent measure_extent(const struct tile *tile);
