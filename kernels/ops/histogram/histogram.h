/* The survey that counts the colour samples of visible pixels, and what is read from it. Its state
 * is the ramp that it concludes with, and then the bins. */
#pragma once

#include <math.h>

#include "kernels/ops/point/ramp.h"

SHARED_FN uint32_t bin_count(enum sample_type type) {
    return full_white(type) + 1;
}

SHARED_FN size_t histogram_state_size(enum sample_type type) {
    return sizeof(struct ramp) + bin_count(type) * sizeof(uint64_t);
}

SHARED_FN uint64_t *histogram_bins(void *state) {
    return (uint64_t *)((struct ramp *)state + 1);
}

/* How many samples some bins hold, and their sum. */
struct tally {
    uint64_t count, sum;
};

/* Bins first to end - 1. The CPU takes a histogram as one span, the GPU as many. */
struct bin_span {
    const uint64_t *bins;
    uint32_t first, end;
    struct tally below; /* of all bins before the first */
};

SHARED_FN struct tally tally_of(struct bin_span span) {
    struct tally tally = {0, 0};
    for (uint32_t i = span.first; i < span.end; i++) {
        tally.count += span.bins[i];
        tally.sum += span.bins[i] * i;
    }
    return tally;
}

/* Sets *value to sorted[rank] if that sample is in the span. */
SHARED_FN void find_rank(struct bin_span span, uint64_t rank, uint32_t *value) {
    uint64_t passed = span.below.count;
    for (uint32_t i = span.first; i < span.end && passed <= rank; i++) {
        passed += span.bins[i];
        if (passed > rank)
            *value = i;
    }
}

/* A percentage is kept in billionths, which hold a typed decimal exactly where a double does not.
 */
enum { BILLION = 1000000000, BILLIONTHS_PER_PERCENT = BILLION / 100 };

SHARED_FN uint32_t billionths_of_percent(double percent) {
    return (uint32_t)llround(percent * BILLIONTHS_PER_PERCENT);
}

/* Rounded down. */
SHARED_FN uint64_t share_of(uint64_t whole, uint32_t billionths) {
    return whole / BILLION * billionths + whole % BILLION * billionths / BILLION;
}

/* Sets whichever ends of the range lie in the span, leaving out a share of the samples at each. */
SHARED_FN void find_ends(struct bin_span span, uint64_t count, uint32_t billionths, uint32_t *low,
                         uint32_t *high) {
    if (count == 0)
        return;
    const uint64_t left_out = share_of(count - 1, billionths);
    find_rank(span, left_out, low);
    find_rank(span, count - 1 - left_out, high);
}

/* The params are the share to leave out at each end: a uint32_t of billionths. */
C_LINKAGE launcher launch_percentile_survey;
