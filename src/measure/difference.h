/* The differences between the samples of a tile. */
#pragma once

#include "measure/tile.h"

struct tile_difference {
    double max, sum;
    double sum_of_squares; /* of scaled differences */
    int64_t differing_pixels, pixels_beyond, worst_x, worst_y;
    int64_t non_finite, non_finite_x, non_finite_y;
};

struct tile_difference measure_difference(const struct tile *tile);

/* Fills the tile's part of an 8-bit RGB image. `max` is the largest difference of all tiles. */
void paint_heat(const struct tile *tile, double max, const cuimg_image *map);
