/* Maps a range of integer samples onto 0 to white. A change of depth, a normalisation and a
 * threshold are all such ramps; a threshold's range is one count long. */
#pragma once

#include "kernels/common/launch.h"

/* round((x - low) white / range) is half of one more than floor((x - low) slope), where the slope
 * is 2 white / range. Its fraction has 32 bits and is rounded up, so the product errs by under
 * range / 2^32. That is less than 1 / range, its least distance from the next integer. */
struct ramp {
    uint32_t low, high;
    uint32_t slope_whole, slope_fraction;
};

/* `low` is less than `high`. */
SHARED_FN struct ramp make_ramp(uint32_t low, uint32_t high, uint32_t white) {
    const int64_t slope = ceil_div((int64_t)white * 2 << 32, high - low);
    const struct ramp ramp = {low, high, (uint32_t)(slope >> 32), (uint32_t)slope};
    return ramp;
}

/* Equal ends change nothing. */
SHARED_FN struct ramp normalising_ramp(uint32_t low, uint32_t high, uint32_t white) {
    return low < high ? make_ramp(low, high, white) : make_ramp(0, white, white);
}

/* To 8-bit white above the level, and to black up to it. */
SHARED_FN struct ramp thresholding_ramp(uint32_t level) {
    return make_ramp(level, level + 1, full_white(SAMPLE_U8));
}

SHARED_FN uint32_t counts_above_low(uint32_t x, struct ramp ramp) {
    const uint32_t capped = x < ramp.high ? x : ramp.high;
    return (capped > ramp.low ? capped : ramp.low) - ramp.low;
}

SHARED_FN uint32_t apply_ramp(uint32_t x, struct ramp ramp) {
    const uint32_t above = counts_above_low(x, ramp);
    const uint32_t from_fraction = (uint32_t)((uint64_t)above * ramp.slope_fraction >> 32);
    return (above * ramp.slope_whole + from_fraction + 1) / 2;
}

/* The same from 8 bits to 8, where one product has room for enough of the fraction. */
SHARED_FN uint32_t apply_byte_ramp(uint32_t x, struct ramp ramp) {
    enum { KEPT_BITS = 23 };
    const uint32_t slope =
        (ramp.slope_whole << KEPT_BITS) + (ramp.slope_fraction >> (32 - KEPT_BITS)) + 1;
    return (counts_above_low(x, ramp) * slope + (1U << KEPT_BITS)) >> (KEPT_BITS + 1);
}

/* Their ramps are the params, and the start of the state. Within one sample type they keep alpha.
 */
C_LINKAGE launcher launch_fixed_ramp;
C_LINKAGE launcher launch_surveyed_ramp;
/* From white down to black. It keeps alpha. */
C_LINKAGE launcher launch_invert;
/* flatten on white, gray and a threshold in one pass. The params are the level, a uint32_t. */
C_LINKAGE launcher launch_threshold;
