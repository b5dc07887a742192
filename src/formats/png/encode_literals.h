/* Counting literals and coding them take most of the time on a photograph. Where there are many,
 * both go two at a time, through tables with an entry for every pair of bytes. */
#pragma once

#include "kernels/png/encoder/huffman.h"

/* Fewer literals do not repay the making of such a table. */
enum { MANY_LITERALS = 24 << 10 };

/* Indexed by the first byte plus 256 times the second. */
union pair_table {
    uint16_t counts[1 << 16];
    struct {
        uint32_t bits[1 << 16];
        uint8_t lengths[1 << 16];
    };
};

static inline uint16_t load_pair(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

/* Adds to `counts`, with `pairs` as its working memory. */
void count_literals(const uint8_t *literals, int count, union pair_table *pairs,
                    uint32_t counts[256]);

/* Fills in the pairs whose second byte has a codeword. */
void code_pairs(const struct codeword code[256], union pair_table *pairs);
