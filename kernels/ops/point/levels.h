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

/* From the highest power down. */
SHARED_FN float polynomial(const float *terms, size_t count, float x) {
    float sum = terms[0];
    UNROLLED
    for (size_t i = 1; i < count; i++)
        sum = fmaf(sum, x, terms[i]);
    return sum;
}

/* Of a positive normal number, to 1e-7. Both polynomials interpolate at Chebyshev points. */
SHARED_FN float binary_logarithm(float x) {
    const float terms[] = {0.123109682F,  -0.20586188F, 0.216078226F,  -0.239169882F, 0.287903261F,
                           -0.360693268F, 0.480910753F, -0.721347468F, 1.442695F};
    const float root_of_half = 0.70710678F;
    const int32_t whole =
        (int32_t)(bits_of_float(x) - bits_of_float(root_of_half)) >> MANTISSA_BITS;
    const float rest = float_of_bits(bits_of_float(x) - ((uint32_t)whole << MANTISSA_BITS)) - 1;
    return fmaf(polynomial(terms, sizeof terms / sizeof *terms, rest), rest, (float)whole);
}

SHARED_FN float power_of_2(float x) {
    const float terms[] = {0.000154531629F,
                           0.00133908634F,
                           0.00961808256F,
                           0.0555035711F,
                           0.240226508F,
                           0.693147188F,
                           1};
    const float rounder = 0x1.8p23F, above = x > FLT_MIN_EXP ? x : FLT_MIN_EXP;
    const float bounded = above < FLT_MAX_EXP ? above : FLT_MAX_EXP, shifted = bounded + rounder;
    return polynomial(terms, sizeof terms / sizeof *terms, bounded - (shifted - rounder)) *
           float_of_bits((bits_of_float(shifted) << MANTISSA_BITS) + bits_of_float(1));
}

/* Unclamped, in the sample's own counts. Below black the curve is mirrored. */
SHARED_FN float apply_levels(float x, bool curved, struct levels levels) {
    const float share = (x - levels.low - levels.low_rest) * levels.per_range, size = fabsf(share);
    if (!curved)
        return share * levels.white;
    const float raised = copysignf(power_of_2(binary_logarithm(size) * levels.exponent), share);
    return (size >= FLT_MIN && size <= FLT_MAX ? raised : share) * levels.white;
}
