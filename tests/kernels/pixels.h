/* Inputs that are hard on a filter. */
#pragma once

#include "core/image.h"
#include "core/pool.h"

enum pattern {
    PATTERN_NOISE,
    PATTERN_EXTREMES, /* each sample is black or white, so that sums overshoot and clamp */
    PATTERN_PATCHES,  /* flat areas in a narrow range, so that there are ties */
    PATTERN_WHITE,    /* the largest sums */
    PATTERN_COUNT
};

const char *pattern_name(enum pattern pattern);
void fill_pixels(const struct image *image, enum pattern pattern, uint64_t seed, struct pool *pool);
