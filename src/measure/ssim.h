/* Structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004) over uniform windows. */
#pragma once

#include "measure/tile.h"

enum { SSIM_WINDOW = 7 };

/* The sum of the similarity, in each channel, of the windows whose top left pixel is in the tile
 * and which lie inside the image. A NaN or an infinity, which both sides must share, counts as the
 * origin. No float is further than `reach` from that. */
double sum_similarity(const struct tile *tile, double reach);
