/* Maps a range of integer samples onto 0 to white. A change of depth, a normalisation and a
 * threshold are all such ramps; a threshold's range is one count long. */
#pragma once

#include "kernels/shared/view.h"

/* round((x - low) white / range) in fixed point, with twice as many fraction bits as a sample has.
 * Gain and bias are rounded up. Together they err by under (range + 1) / 2^bits, which is at most
 * 1 / range, the least distance from the true value up to the next integer. So it is exact. */
struct ramp {
    uint32_t low, high;
    uint64_t gain;
    uint64_t bias;
};

SHARED_FN int ramp_fraction_bits(enum sample_type in) {
    return 16 * sample_bytes(in);
}

/* `low` is less than `high`. */
SHARED_FN struct ramp make_ramp(enum sample_type in, uint32_t low, uint32_t high, uint32_t white) {
    const int64_t one = INT64_C(1) << ramp_fraction_bits(in), range = high - low;
    const struct ramp ramp = {low, high, (uint64_t)ceil_div(white * one, range),
                              (uint64_t)ceil_div(range / 2 * one, range)};
    return ramp;
}

/* Equal ends change nothing. */
SHARED_FN struct ramp normalising_ramp(struct layout layout, uint32_t low, uint32_t high) {
    return low < high ? make_ramp(layout.type, low, high, layout.white)
                      : make_ramp(layout.type, 0, layout.white, layout.white);
}

/* To 8-bit white above the level, and to black up to it. */
SHARED_FN struct ramp thresholding_ramp(enum sample_type in, uint32_t level) {
    return make_ramp(in, level, level + 1, full_white(SAMPLE_U8));
}

SHARED_FN uint32_t apply_ramp(uint32_t x, enum sample_type in, struct ramp ramp) {
    const uint32_t capped = x < ramp.high ? x : ramp.high;
    const uint32_t above = (capped > ramp.low ? capped : ramp.low) - ramp.low;
    if (in == SAMPLE_U8)
        return (above * (uint32_t)ramp.gain + (uint32_t)ramp.bias) >> 16;
    /* In halves, since vector units multiply only 32 bits by 32. */
    return above * (uint32_t)(ramp.gain >> 32) +
           (uint32_t)(((uint64_t)above * (uint32_t)ramp.gain + ramp.bias) >> 32);
}
