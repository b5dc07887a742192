/* Structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004) over uniform windows. */
#pragma once

#include "measure/tile.h"

enum { SSIM_WINDOW = 7 };

/* The sum of the similarity, in each channel, of the windows whose top left pixel is in the tile
 * and which lie inside the image. */
double sum_similarity(const struct tile *tile);
