/* The differences between the samples of a tile. */
#pragma once

#include "measure/tile.h"

struct tile_difference {
    double max, sum, sum_of_squares;
    int64_t differing_pixels, worst_x, worst_y;
};

struct tile_difference measure_difference(const struct tile *tile);

/* Fills the tile's part of an 8-bit RGB image. `max` is the largest difference of all tiles. */
void paint_heat(const struct tile *tile, double max, const struct view *map);
