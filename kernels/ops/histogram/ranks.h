/* The survey that finds two order statistics of floats, exactly, by radix selection: each round
 * counts one more digit of the samples that still might be either. It takes the finite colour
 * samples of visible pixels. The tables are the share to leave out at each end, in billionths. */
#pragma once

#include "kernels/ops/histogram/histogram.h"
#include "kernels/ops/point/depth.h"

enum { RANK_ROUNDS = 3, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, ENDS = 2 };

/* The digits that are settled so far. */
struct rank_prefixes {
    uint32_t of_end[ENDS];
    int round;
};

struct ranks {
    float ends[ENDS + 1]; /* the result, as the values of a pixel map */
    struct rank_prefixes prefixes;
    uint64_t rank[ENDS];          /* among the samples with that prefix */
    uint64_t bins[ENDS * DIGITS]; /* equal prefixes share the first end's */
};

/* The bin that counts a sample in this round, or -1. */
SHARED_FN int rank_bin(struct rank_prefixes prefixes, float sample) {
    const uint32_t key = (uint32_t)ordered_bits((int32_t)bits_of_float(sample)) ^ 1U << 31;
    const uint32_t digits = key >> DIGIT_BITS * (RANK_ROUNDS - 1 - prefixes.round);
    const int digit = (int)(digits % DIGITS);
    if (!(fabsf(sample) <= FLT_MAX))
        return -1;
    if (digits / DIGITS == prefixes.of_end[0])
        return digit;
    return digits / DIGITS == prefixes.of_end[1] ? DIGITS + digit : -1;
}

/* Leaves the bins to be cleared. */
SHARED_FN void conclude_round(struct ranks *ranks, const uint64_t *bins, uint32_t billionths) {
    struct rank_prefixes *prefixes = &ranks->prefixes;
    if (prefixes->round == 0) {
        const struct bin_span all = {bins, 0, DIGITS, {0, 0}};
        const uint64_t last = (uint64_t)max64((int64_t)tally_of(all).count - 1, 0);
        ranks->rank[0] = share_of(last, billionths);
        ranks->rank[1] = last - ranks->rank[0];
    }
    const bool share_bins = prefixes->of_end[0] == prefixes->of_end[1];
    for (int end = 0; end < ENDS; end++) {
        const uint64_t *own = bins + (share_bins ? 0 : end * DIGITS);
        uint32_t digit = 0;
        while (digit < DIGITS - 1 && ranks->rank[end] >= own[digit])
            ranks->rank[end] -= own[digit++];
        prefixes->of_end[end] = prefixes->of_end[end] * DIGITS + digit;
        ranks->ends[end] =
            float_of_bits((uint32_t)ordered_bits((int32_t)(prefixes->of_end[end] ^ 1U << 31)));
    }
    prefixes->round++;
}

C_LINKAGE launcher launch_ranks_survey;
