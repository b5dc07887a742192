/* The headers of DEFLATE's coded blocks: reads one, or guesses where one starts. */
#pragma once

#include <endian.h>

#include "formats/bytes.h"
#include "kernels/png/deflate.h"

/* A fixed block has codes for two more symbols of each kind, which never occur. */
enum { MAX_LITERAL_CODES = LITERAL_LENGTH_SYMBOLS + 2, MAX_DISTANCE_CODES = DISTANCE_SYMBOLS + 2 };
enum { BLOCK_KIND_BITS = 3, MAX_HEADER_BYTES = 320 };

struct block_codes {
    int literals, distances;
    uint8_t lengths[MAX_LITERAL_CODES + MAX_DISTANCE_CODES]; /* of the first, then of the second */
};

/* At least 57 bits. */
static inline uint64_t bits_at(const uint8_t *data, int64_t bit) {
    uint64_t word;
    memcpy(&word, data + (bit >> 3), sizeof word);
    return le64toh(word) >> (bit & 7);
}

/* A code is packed from its highest bit on, so it is counted up in reverse. Appending zeros, for
 * the first code of a greater length, then leaves it as it is. */
static inline unsigned next_reversed_code(unsigned code, int length) {
    const unsigned zeros = ~code & ((1U << length) - 1);
    const unsigned carry = 1U << (31 - __builtin_clz(zeros | 1));
    return (code & (carry - 1)) | carry;
}

void fixed_codes(struct block_codes *codes);

/* Of the block that starts at bit `header`. Returns the bit after them, or -1 if zlib would refuse
 * them or they come within 8 bytes of the end of `data`. */
int64_t read_dynamic_codes(struct block_codes *codes, struct bytes data, int64_t header);

/* The first bit of `data` that begins the valid header of a dynamic block, not the last of its
 * stream; or -1. Other data may look like one, and the last bytes are not tried. */
int64_t find_block_header(struct bytes data);
