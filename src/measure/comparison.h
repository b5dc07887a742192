/* Compares two whole images. */
#pragma once

#include "core/pool.h"
#include "cuimg/measure.h"

/* As cuimg_compare_with(), for arguments that have been checked and images that have pitches.
 * Integers need a range. `heat_map`, unless NULL, is 8-bit RGB of their size. */
bool compare_images(const cuimg_image *a, const cuimg_image *b,
                    const cuimg_compare_options *options, cuimg_difference *difference,
                    const cuimg_image *heat_map, struct pool *pool, cuimg_error *error);
