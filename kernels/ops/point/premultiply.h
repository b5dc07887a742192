/* Colour times alpha, and back. 8-bit samples round as in Pillow. */
#pragma once

#include "kernels/common/launch.h"

/* Rounds colour alpha / 255, since 257 / 65536 is near enough to 1 / 255. */
SHARED_FN uint8_t premultiplied(uint32_t colour, uint32_t alpha) {
    return (uint8_t)((colour * (alpha * 257) + 128 * 257) >> 16);
}

/* Truncates 255 colour / alpha. A pixel's colours share the one division, which is of floats since
 * those divide in vectors. The factor is too large by less than would change any result. */
SHARED_FN uint8_t unpremultiplied(int32_t colour, int32_t alpha) {
    const int32_t factor = (int32_t)((float)(255 << 16) / (float)(alpha ? alpha : 255)) + 1;
    const uint32_t value = (uint32_t)colour * (uint32_t)factor >> 16;
    return (uint8_t)(value < 255 ? value : 255);
}

C_LINKAGE launcher launch_premultiply;
C_LINKAGE launcher launch_unpremultiply;
