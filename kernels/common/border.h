/* What a filter sees beyond the edge of an image. */
#pragma once

#include "kernels/common/arithmetic.h"

enum border { BORDER_SKIP, BORDER_MIRROR, BORDER_REPLICATE };

/* The coordinate that stands in for i on a side of n pixels, or -1 for a tap that is left out. */
SHARED_FN int64_t border_index(int64_t i, int64_t n, enum border border) {
    if (i >= 0 && i < n)
        return i;
    if (border == BORDER_SKIP)
        return -1;
    if (border == BORDER_REPLICATE || n == 1)
        return clamp64(i, 0, n - 1);
    /* A filter wider than the image reflects more than once. */
    while (i < 0 || i >= n)
        i = i < 0 ? -i : 2 * (n - 1) - i;
    return i;
}
