#include "formats/samples.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/vectorise.h"

VECTORISED static void swap_bytes(uint8_t *restrict to, const uint8_t *restrict from,
                                  int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        to[2 * i] = from[2 * i + 1];
        to[2 * i + 1] = from[2 * i];
    }
}

void swap_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    swap_bytes(to, from, count);
}

SPECIALISED void unpack(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                        int bits) {
    const int per_byte = 8 / bits, mask = (1 << bits) - 1;
    const int64_t whole = count / per_byte;
    for (int64_t i = 0; i < whole; i++)
        for (int k = 0; k < per_byte; k++)
            to[i * per_byte + k] = (uint8_t)(from[i] >> (8 - bits - k * bits) & mask);
    for (int k = 0; k < count % per_byte; k++)
        to[whole * per_byte + k] = (uint8_t)(from[whole] >> (8 - bits - k * bits) & mask);
}

VECTORISED static void unpack_any_bits(uint8_t *restrict to, const uint8_t *restrict from,
                                       int64_t count, int bits) {
    if (bits == 1)
        unpack(to, from, count, 1);
    else if (bits == 2)
        unpack(to, from, count, 2);
    else
        unpack(to, from, count, 4);
}

void unpack_samples(uint8_t *restrict to, const uint8_t *restrict from, int64_t count, int bits) {
    unpack_any_bits(to, from, count, bits);
}

/* The product moves the first sample's bit to the top, and the others' below it. */
SPECIALISED uint8_t pack_byte(const uint8_t *from, int64_t count) {
    uint64_t samples = 0;
    memcpy(&samples, from, (size_t)count);
    return (uint8_t)((samples & UINT64_C(0x0101010101010101)) * UINT64_C(0x8040201008040201) >> 56);
}

void pack_lowest_bits(uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    for (; count >= 8; count -= 8, from += 8)
        *to++ = pack_byte(from, 8);
    if (count > 0)
        *to = pack_byte(from, count);
}

VECTORISED static bool find_all_finite(const float *samples, int64_t count) {
    int others = 0;
    for (int64_t i = 0; i < count; i++)
        others |= !(fabsf(samples[i]) <= FLT_MAX);
    return !others;
}

bool are_finite(const float *samples, int64_t count) {
    return find_all_finite(samples, count);
}

VECTORISED static uint32_t find_largest_sample(const uint8_t *row, int64_t count,
                                               enum sample_type type) {
    uint16_t largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint16_t sample = type == SAMPLE_U8 ? row[i] : ((const uint16_t *)row)[i];
        largest = sample > largest ? sample : largest;
    }
    return largest;
}

uint32_t largest_sample(const uint8_t *row, int64_t count, enum sample_type type) {
    return find_largest_sample(row, count, type);
}
