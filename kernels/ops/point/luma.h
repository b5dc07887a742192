/* Gray from RGB: the BT.601 weights in 16-bit fixed point, as Pillow has them. */
#pragma once

#include "kernels/common/launch.h"

enum { LUMA_RED = 19595, LUMA_GREEN = 38470, LUMA_BLUE = 7471, LUMA_SHIFT = 16 };
enum { LUMA_HALF = 1 << (LUMA_SHIFT - 1) };

/* The weights sum to 2^16, so 16-bit samples still fit 32 bits. */
SHARED_FN uint32_t luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (LUMA_RED * red + LUMA_GREEN * green + LUMA_BLUE * blue + LUMA_HALF) >> LUMA_SHIFT;
}

/* RGB to gray, or RGBA to gray+alpha. */
C_LINKAGE launcher launch_gray;
