/* Between integer samples and floats, whose white is 1. */
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/common/launch.h"

SHARED_FN uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_FN float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Makes the bits of floats compare as the floats do. It is its own inverse. */
SHARED_FN int32_t ordered_bits(int32_t bits) {
    return bits ^ (bits >> 31 & INT32_MAX);
}

SHARED_FN float sample_to_float(uint32_t sample, uint32_t white) {
    return (float)(int32_t)sample / (float)white;
}

/* Floats from 2^23 on are whole, so adding that rounds the exact product once and leaves it in the
 * low bits. White is odd, so the only tie is x = 0.5, and there the even neighbour is the upper. */
SHARED_FN uint32_t float_to_sample(float x, enum sample_type type) {
    /* As signed integers, the bits of floats clamp the same way, and in fewer instructions. */
    const int32_t bits = (int32_t)bits_of_float(x), one = (int32_t)bits_of_float(1);
    const int32_t positive = bits > 0 ? bits : 0;
    const float inside = float_of_bits((uint32_t)(positive < one ? positive : one));
    return bits_of_float(fmaf(inside, (float)full_white(type), 0x1p23F)) & full_white(type);
}

C_LINKAGE launcher launch_to_float;
C_LINKAGE launcher launch_from_float;
