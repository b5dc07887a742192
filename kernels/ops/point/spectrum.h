/* The logarithmic scale of `spectrum`. No two maths libraries round log1p alike, so this has its
 * own, made of operations that IEEE 754 defines to the bit. */
#pragma once

#include <float.h>

#include "kernels/ops/point/depth.h"

enum { FLOAT_MANTISSA_BITS = FLT_MANT_DIG - 1 };

/* Orders floats by their magnitudes. */
SHARED_FN uint32_t magnitude_bits(float x) {
    return bits_of_float(x) & INT32_MAX;
}

/* log1p(255 |x|), to about a millionth of itself. */
SHARED_FN float log_magnitude(float x) {
    const float sqrt_2 = 1.41421356F, ln_2 = 0.69314718F;
    /* Everything is scaled by this, so that the largest float does not overflow. */
    const float unit = 0x1p-10F;
    const float y = fabsf(x) * (255 * unit);
    /* 1 + y is a power of two times (1 + s) / (1 - s), with s under 0.18. */
    const uint32_t exponent = bits_of_float((unit + y) * sqrt_2) >> FLOAT_MANTISSA_BITS;
    const float power = float_of_bits(exponent << FLOAT_MANTISSA_BITS);
    const float s = (y + (unit - power)) / (y + (unit + power)), s2 = s * s;
    /* The logarithm of that quotient is 2 atanh(s). */
    const float series = fmaf(fmaf(fmaf(2.F / 7, s2, 2.F / 5), s2, 2.F / 3), s2, 2);
    const int32_t doublings = (int32_t)(exponent - (bits_of_float(unit) >> FLOAT_MANTISSA_BITS));
    return fmaf((float)doublings, ln_2, s * series);
}

/* Scales the logarithm of the largest magnitude to 1. Subnormal ones count as nothing. */
SHARED_FN float spectrum_gain(uint32_t largest_bits) {
    const float largest = float_of_bits(largest_bits);
    return largest >= FLT_MIN ? 1 / log_magnitude(largest) : 0;
}

SHARED_FN uint32_t spectrum_sample(float x, float gain) {
    return float_to_sample(log_magnitude(x) * gain, SAMPLE_U8);
}

C_LINKAGE launcher launch_spectrum;
