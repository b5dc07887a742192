/* Which filter a row gets: the one with the smallest residuals on a few probes of a word each. */
#pragma once

#include "kernels/common/arithmetic.h"
#include "kernels/png/encoder/words.h"
#include "kernels/png/filter.h"

enum { MAX_PROBES = 32, MIN_PROBE_STRIDE_WORDS = 4 };

/* Needs no row above. Its type is not zero, so no run can begin in the margin before the stream. */
#define FIRST_ROW_FILTER FILTER_SUB

/* Probe i is the word at byte WORD_BYTES + i * stride, so that each has a whole pixel before it. */
struct probes {
    int count;
    int64_t stride;
};

SHARED_FN struct probes row_probes(int64_t row_size) {
    const int64_t words = max64(row_size / WORD_BYTES - 1, 0);
    const int64_t stride = max64(ceil_div(words, MAX_PROBES), MIN_PROBE_STRIDE_WORDS);
    const struct probes probes = {(int)ceil_div(words, stride), stride * WORD_BYTES};
    return probes;
}

SHARED_FN int64_t probe_offset(struct probes probes, int index) {
    return WORD_BYTES + index * probes.stride;
}

SHARED_FN uint8_t residual(enum png_filter filter, uint8_t byte, uint8_t left, uint8_t above,
                           uint8_t corner) {
    return (uint8_t)(byte - png_prediction(filter, left, above, corner));
}

/* How far a residual is from zero, in either direction. */
SHARED_FN uint8_t residual_cost(uint8_t value) {
    const uint8_t negated = (uint8_t)-value;
    return value < negated ? value : negated;
}

/* Paeth, the best on most rows, gives way only to a filter that is an eighth cheaper: the probes
 * are few, and rows that are filtered alike match each other. `paeth_misses` counts the probed
 * bytes whose residual under it is not zero. */
SHARED_FN enum png_filter cheapest_filter(struct probes probes, const uint32_t costs[PNG_FILTERS],
                                          int paeth_misses) {
    /* On black, the type zero lets one run span many rows. */
    if (probes.count > 0 && costs[FILTER_NONE] == 0 && paeth_misses == 0)
        return FILTER_NONE;
    /* In a drawing, averages make new values of the few that would recur. */
    const bool may_average = paeth_misses * 4 >= probes.count * WORD_BYTES;
    enum png_filter best = FILTER_PAETH;
    uint32_t least = costs[FILTER_PAETH];
    for (int filter = FILTER_NONE; filter < FILTER_PAETH; filter++) {
        const uint32_t cost = costs[filter] + costs[filter] / 8;
        if (cost < least && (filter != FILTER_AVERAGE || may_average)) {
            least = cost;
            best = (enum png_filter)filter;
        }
    }
    return best;
}
