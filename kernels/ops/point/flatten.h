/* A translucent pixel over an opaque background. */
#pragma once

#include "kernels/common/launch.h"

enum { RGB_CHANNELS = 3 };

/* The params of a flattening, in the image's counts. */
struct background {
    uint32_t rgb[RGB_CHANNELS];
};

/* (colour alpha + background (white - alpha)) / white, rounded. With white = 2^n - 1, two terms of
 * the series for 1 / white make the division exact. */
SHARED_FN uint32_t composite(uint32_t colour, uint32_t alpha, uint32_t background,
                             enum sample_type type) {
    const uint32_t white = full_white(type);
    const uint32_t sum = colour * alpha + background * (white - alpha) + (white + 1) / 2;
    /* The casts lose nothing, and let a vector hold twice as many. */
    if (type == SAMPLE_U8)
        return (uint16_t)((uint16_t)sum + ((uint16_t)sum >> 8)) >> 8;
    return (sum + (sum >> 16)) >> 16;
}

/* From gray to RGB, or from a layout with alpha to one without. The params are a background. */
C_LINKAGE launcher launch_flatten;
