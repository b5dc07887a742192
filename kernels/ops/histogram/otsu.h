/* Otsu's threshold: the split of a histogram with the most variance between its two classes.
 *
 * For classes of n and m samples that sum to s and t, that variance is proportional to
 * (t n - s m)^2 / (n m). Splits are compared exactly, so the search can go in any order. */
#pragma once

#include "kernels/ops/histogram/histogram.h"

struct split {
    uint32_t level;         /* the dark class's last bin */
    double score;           /* the variance, but for rounding; 0 where a class is empty */
    __uint128_t gap, pairs; /* t n - s m, and n m */
};

SHARED_FN double wide_to_double(__uint128_t value) {
    return (double)(uint64_t)(value >> 64) * 0x1p64 + (double)(uint64_t)value;
}

/* Neither class is empty. */
SHARED_FN struct split make_split(uint32_t level, struct tally dark, struct tally all) {
    const struct tally light = {all.count - dark.count, all.sum - dark.sum};
    const __uint128_t gap =
        (__uint128_t)light.sum * dark.count - (__uint128_t)dark.sum * light.count;
    const __uint128_t pairs = (__uint128_t)dark.count * light.count;
    const struct split split = {
        level, wide_to_double(gap) * wide_to_double(gap) / wide_to_double(pairs), gap, pairs};
    return split;
}

/* Room for a product of three 128-bit numbers. The least significant limb is first. */
enum { PRODUCT_LIMBS = 6 };

struct long_product {
    uint64_t limbs[PRODUCT_LIMBS];
};

SHARED_FN struct long_product long_multiply(struct long_product a, __uint128_t b) {
    struct long_product product = {{0}};
    for (int j = 0; j < 2; j++) {
        __uint128_t carry = 0;
        for (int i = 0; i + j < PRODUCT_LIMBS; i++) {
            carry += (__uint128_t)a.limbs[i] * (uint64_t)(b >> 64 * j) + product.limbs[i + j];
            product.limbs[i + j] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return product;
}

/* A split's score, times the denominators of both. */
SHARED_FN struct long_product cross_score(const struct split *own, const struct split *other) {
    const struct long_product gap = {{(uint64_t)own->gap, (uint64_t)(own->gap >> 64)}};
    return long_multiply(long_multiply(gap, own->gap), other->pairs);
}

/* Of two that tie, the lower is the better. */
SHARED_FN bool is_better_split(const struct split *a, const struct split *b) {
    const double beyond_rounding = 1 + 0x1p-40;
    if (a->score > b->score * beyond_rounding || b->score > a->score * beyond_rounding)
        return a->score > b->score;
    const struct long_product left = cross_score(a, b), right = cross_score(b, a);
    for (int i = PRODUCT_LIMBS - 1; i >= 0; i--)
        if (left.limbs[i] != right.limbs[i])
            return left.limbs[i] > right.limbs[i];
    return a->level < b->level;
}

/* Level 0 with no score, where no level in the span splits the samples. */
SHARED_FN struct split best_split(struct bin_span span, struct tally all) {
    struct split best = {0, 0, 0, 0};
    struct tally dark = span.below;
    for (uint32_t level = span.first; level < span.end; level++) {
        dark.count += span.bins[level];
        dark.sum += span.bins[level] * level;
        /* An empty bin only repeats the split below it. */
        if (span.bins[level] == 0 || dark.count == all.count)
            continue;
        const struct split split = make_split(level, dark, all);
        if (is_better_split(&split, &best))
            best = split;
    }
    return best;
}

C_LINKAGE launcher launch_otsu_survey;
