// The predictions of shared/png_filter.h for four bytes at once, in a sixth of the instructions.
#pragma once

#include "kernels/common/intrinsics.cuh"
#include "kernels/png/filter.h"

DEVICE_FN uint32_t select_bytes(uint32_t mask, uint32_t if_set, uint32_t if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
}

// The corner can only win where it lies between the other two. The estimate is then `gap` away
// from it; anywhere else, `gap` is the distance of those two from each other.
DEVICE_FN uint32_t packed_paeth(uint32_t left, uint32_t above, uint32_t corner) {
    const uint32_t to_left = __vabsdiffu4(above, corner);
    const uint32_t to_above = __vabsdiffu4(left, corner);
    const uint32_t gap = __vabsdiffu4(to_left, to_above);
    const uint32_t above_wins = __vcmpltu4(to_above, to_left);
    const uint32_t corner_wins = __vcmpltu4(gap, select_bytes(above_wins, to_above, to_left)) &
                                 __vcmpne4(gap, __vabsdiffu4(left, above));
    return select_bytes(corner_wins, corner, select_bytes(above_wins, above, left));
}

DEVICE_FN uint32_t packed_prediction(png_filter filter, uint32_t left, uint32_t above,
                                     uint32_t corner) {
    switch (filter) {
    case FILTER_SUB:
        return left;
    case FILTER_UP:
        return above;
    case FILTER_AVERAGE:
        return __vhaddu4(left, above);
    case FILTER_PAETH:
        return packed_paeth(left, above, corner);
    default:
        return 0;
    }
}
