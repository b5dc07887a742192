#include "formats/samples.h"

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
