/* From an image's sample to a tensor's element. */
#pragma once

#include <string.h>

#include "kernels/common/samples.h"

/* The first three are the sample types. */
enum element { ELEMENT_U8, ELEMENT_U16, ELEMENT_F32, ELEMENT_F16, ELEMENT_BF16 };

struct conversion {
    enum element element;
    bool normalises; /* or else the element is the sample's own type, and a copy of it */
    float mean[MAX_CHANNELS], std[MAX_CHANNELS];
};

SHARED_FN int element_bytes(enum element element) {
    return element == ELEMENT_U8 ? 1 : element == ELEMENT_F32 ? 4 : 2;
}

SHARED_FN uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* To the nearest, ties to even. */
SHARED_FN uint32_t drop_low_bits(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/* Of anything but a NaN. */
SHARED_FN uint32_t bits_of_half(float value) {
    enum { HALF_INFINITY = 0x7c00, BIAS_DIFFERENCE = (127 - 15) << 23 };
    const float size = value < 0 ? -value : value;
    const uint32_t sign = bits_of_float(value) >> 16 & 0x8000;
    if (size >= 65520.0F)
        return sign | HALF_INFINITY;
    /* Floats just above a half lie 2^-24 apart, as subnormal halves do, so the sum rounds. */
    if (size < 1.0F / (1 << 14))
        return sign | (bits_of_float(size + 0.5F) - bits_of_float(0.5F));
    return sign | drop_low_bits(bits_of_float(size) - BIAS_DIFFERENCE, 13);
}

/* The bits of the element for one sample of `channel`. */
SHARED_FN uint32_t convert_sample(const struct conversion *conversion, struct layout layout,
                                  const uint8_t *samples, int64_t index, int channel) {
    const float sample = sample_as_float(samples, index, layout.type);
    if (!conversion->normalises)
        return layout.type == SAMPLE_F32 ? bits_of_float(sample) : (uint32_t)sample;
    const float value =
        (sample / (float)layout.white - conversion->mean[channel]) / conversion->std[channel];
    return conversion->element == ELEMENT_F16    ? bits_of_half(value)
           : conversion->element == ELEMENT_BF16 ? drop_low_bits(bits_of_float(value), 16)
                                                 : bits_of_float(value);
}

SHARED_FN void store_element(uint8_t *elements, int64_t index, int bytes, uint32_t bits) {
    if (bytes == 4)
        ((uint32_t *)elements)[index] = bits;
    else
        store_sample(elements, index, bytes == 1 ? SAMPLE_U8 : SAMPLE_U16, bits);
}
