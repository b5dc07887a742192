/* The arithmetic of comparing two images of one shape, a tile at a time. */
#pragma once

#include "core/image.h"

/* The widest tile. Its sums stay in the second-level cache. */
enum { TILE_WIDTH = 256 };

struct tile {
    const struct image *a, *b;
    int64_t left, width;
    struct row_range rows;
};

struct tile_difference {
    double max, sum, sum_of_squares;
    int64_t differing_pixels, worst_x, worst_y;
};

struct tile_difference measure_difference(const struct tile *tile);

/* Fills the tile's part of an 8-bit RGB image. `max` is the largest difference of all tiles. */
void paint_heat(const struct tile *tile, double max, const struct view *map);

/* Row y of the tile, and `extra` pixels to its right, as numbers. */
void load_tile_row(const struct tile *tile, const struct image *image, int64_t y, int64_t extra,
                   double *restrict samples);
