/* JPEG's canonical Huffman codes, for the kernels and for the host's share of decoding. A window
 * is the next 32 bits of coded data, with the first one highest. */
#pragma once

#include "kernels/jpeg/jpeg.h"

enum {
    JPEG_MAX_SYMBOLS = 256,
    /* The bits of a value: all that 8-bit samples need. */
    JPEG_MAX_DC_BITS = 11,
    JPEG_MAX_AC_BITS = 10,
    /* Zeros after unstuffed data: room for a block that starts at its end, and to read ahead. */
    JPEG_DATA_PADDING = 384,
};

/* As a DHT segment gives it. */
struct jpeg_huffman_table {
    uint8_t counts[JPEG_MAX_CODE_BITS]; /* of the codes of 1 to 16 bits */
    uint8_t symbols[JPEG_MAX_SYMBOLS];
};

/* By length - 1. */
struct jpeg_code_ranges {
    uint32_t limits[JPEG_MAX_CODE_BITS];  /* the least 16 bits that start a longer code */
    uint32_t offsets[JPEG_MAX_CODE_BITS]; /* from a code to the place of its symbol */
};

/* Returns whether libjpeg would take the table. */
SHARED_FN bool jpeg_assign_codes(struct jpeg_code_ranges *ranges,
                                 const struct jpeg_huffman_table *table, bool is_dc) {
    uint32_t next = 0, count = 0;
    bool valid = true;
    for (int i = 0; i < JPEG_MAX_CODE_BITS; i++) {
        ranges->offsets[i] = count - next;
        count += table->counts[i];
        next += table->counts[i];
        ranges->limits[i] = next << (JPEG_MAX_CODE_BITS - 1 - i);
        valid &= next < 2U << i && count <= JPEG_MAX_SYMBOLS; /* no code may be all ones */
        next *= 2;
    }
    for (uint32_t i = 0; valid && is_dc && i < count; i++)
        valid = table->symbols[i] <= 15;
    return valid;
}

/* For a code of at least `least` bits. Over JPEG_MAX_CODE_BITS if the table has no such code. */
SHARED_FN uint32_t jpeg_code_length(const struct jpeg_code_ranges *ranges, uint32_t window,
                                    int least) {
    uint32_t length = (uint32_t)least;
    UNROLLED
    for (int i = least - 1; i < JPEG_MAX_CODE_BITS; i++)
        length += window >> 16 >= ranges->limits[i];
    return length;
}

SHARED_FN uint32_t jpeg_symbol_place(const struct jpeg_code_ranges *ranges, uint32_t window,
                                     uint32_t length) {
    return ranges->offsets[length - 1] + (window >> (32 - length));
}

/* The number that the lowest `count` of these bits stand for. */
SHARED_FN int jpeg_value(uint32_t bits, uint32_t count) {
    const int mask = (1 << count) - 1, raw = (int)bits & mask;
    return raw - (raw > mask >> 1 ? 0 : mask);
}
