/* A range of samples onto black to white, and then a power. No two maths libraries round pow alike,
 * so this has its own, made of operations that IEEE 754 defines to the bit. */
#pragma once

#include <float.h>

#include "kernels/common/launch.h"
#include "kernels/ops/point/depth.h"

struct levels {
    float low, low_rest; /* their sum is exact enough for a narrow range far from 0 */
    float per_range, exponent, white;
};

/* Its params are a struct levels. For 8 bits, its tables are each result as a uint16_t. It keeps
 * alpha. */
C_LINKAGE launcher launch_levels;

enum { MANTISSA_BITS = FLT_MANT_DIG - 1 };

/* Of a positive normal number, to about 1e-7. */
SHARED_FN float binary_logarithm(float x) {
    const float two_over_ln_2 = 2.88539008F, root_of_half = 0.70710678F;
    const int32_t whole =
        (int32_t)(bits_of_float(x) - bits_of_float(root_of_half)) >> MANTISSA_BITS;
    const float near_1 = float_of_bits(bits_of_float(x) - ((uint32_t)whole << MANTISSA_BITS));
    /* Its logarithm is 2 atanh(s), with s under 0.18. */
    const float s = (near_1 - 1) / (near_1 + 1), s2 = s * s;
    const float series = fmaf(fmaf(fmaf(1.F / 7, s2, 1.F / 5), s2, 1.F / 3), s2, 1);
    return fmaf(s * two_over_ln_2, series, (float)whole);
}

SHARED_FN float power_of_2(float x) {
    const float ln_2 = 0.69314718F, rounder = 0x1.8p23F;
    const float above = x > FLT_MIN_EXP ? x : FLT_MIN_EXP;
    const float bounded = above < FLT_MAX_EXP ? above : FLT_MAX_EXP;
    const float shifted = bounded + rounder, r = (bounded - (shifted - rounder)) * ln_2;
    const float high_terms = fmaf(fmaf(fmaf(1.F / 720, r, 1.F / 120), r, 1.F / 24), r, 1.F / 6);
    const float series = fmaf(fmaf(fmaf(high_terms, r, 0.5F), r, 1), r, 1);
    return series * float_of_bits((bits_of_float(shifted) << MANTISSA_BITS) + bits_of_float(1));
}

/* Unclamped, in the sample's own counts. Below black the curve is mirrored. */
SHARED_FN float apply_levels(float x, bool curved, struct levels levels) {
    const float share = (x - levels.low - levels.low_rest) * levels.per_range, size = fabsf(share);
    if (!curved)
        return share * levels.white;
    const float raised = copysignf(power_of_2(binary_logarithm(size) * levels.exponent), share);
    return (size >= FLT_MIN && size <= FLT_MAX ? raised : share) * levels.white;
}
