/* A chunk's symbols: their counts, their codes, and the bits of a match. */
#pragma once

#include "kernels/png/encoder/huffman.h"

/* One less than DEFLATE allows, so that four literals and the rest of a byte fit a word. */
enum { LONGEST_CODEWORD = 14 };

struct symbol_counts {
    uint32_t literal_length[LITERAL_LENGTH_SYMBOLS], distance[DISTANCE_SYMBOLS];
};

struct symbol_codes {
    struct codeword literal_length[LITERAL_LENGTH_SYMBOLS], distance[DISTANCE_SYMBOLS];
};

/* A length or a distance, as a symbol and the extra bits after it. */
struct split {
    int symbol, extra_length;
    uint32_t extra;
};

/* Both alphabets give each power of two the same number of symbols: 2 to the `log_symbols`. */
SHARED_FN struct split split_value(uint32_t value, int log_symbols) {
    const int extra_length = floor_log2(value | 1U << log_symbols) - log_symbols;
    const struct split split = {(extra_length << log_symbols) + (int)(value >> extra_length),
                                extra_length, value & ((1U << extra_length) - 1)};
    return split;
}

SHARED_FN struct split split_length(int length) {
    const bool is_longest = length == MAX_MATCH; /* which has a symbol of its own */
    struct split split = split_value(is_longest ? 0 : (uint32_t)(length - MIN_MATCH), 2);
    split.symbol += is_longest ? LITERAL_LENGTH_SYMBOLS - 1 : FIRST_LENGTH_SYMBOL;
    return split;
}

SHARED_FN struct split split_distance(int distance) {
    return split_value((uint32_t)(distance - 1), 1);
}

/* The first bit is the lowest. */
struct bit_string {
    uint64_t bits;
    int length;
};

SHARED_FN void append_bits(struct bit_string *string, uint64_t bits, int length) {
    string->bits |= bits << string->length;
    string->length += length;
}

SHARED_FN void append_codeword(struct bit_string *string, struct codeword codeword) {
    append_bits(string, codeword.bits, codeword.length);
}

enum { MAX_MATCH_BITS = 2 * LONGEST_CODEWORD + 5 + 13 };

SHARED_FN struct bit_string match_bits(const struct symbol_codes *codes, int length, int distance) {
    const struct split of_length = split_length(length);
    const struct split of_distance = split_distance(distance);
    struct bit_string string = {0, 0};
    append_codeword(&string, codes->literal_length[of_length.symbol]);
    append_bits(&string, of_length.extra, of_length.extra_length);
    append_codeword(&string, codes->distance[of_distance.symbol]);
    append_bits(&string, of_distance.extra, of_distance.extra_length);
    return string;
}
