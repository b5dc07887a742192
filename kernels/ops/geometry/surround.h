/* What lies around a picture that is put on a canvas. */
#pragma once

#include "kernels/common/border.h"

/* Whole pixels of any layout, and whole 16-byte pieces. */
enum { FILL_BYTES = 48 };

struct surround {
    uint32_t fill[FILL_BYTES / sizeof(uint32_t)]; /* one pixel, repeated */
    enum border border;                           /* BORDER_SKIP stands for the fill */
};

/* As border_index, in a time that does not grow with the distance, which is under 2^32. */
SHARED_FN int64_t surround_index(int64_t i, int64_t n, enum border border) {
    if (border != BORDER_MIRROR || n == 1 || (i >= 0 && i < n))
        return border_index(i, n, border);
    const int64_t period = 2 * (n - 1), phase = (uint32_t)(i < 0 ? -i : i) % (uint32_t)period;
    return min64(phase, period - phase);
}
