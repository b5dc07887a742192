/* The facts of DEFLATE (RFC 1951) and its zlib wrapper (RFC 1950). */
#pragma once

#include "kernels/common/qualifiers.h"

enum deflate_block_type { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC };

enum {
    DEFLATE_WINDOW = 32768,
    MIN_MATCH = 3,
    MAX_MATCH = 258,
    END_OF_BLOCK = 256,
    FIRST_LENGTH_SYMBOL = 257,
    LITERAL_LENGTH_SYMBOLS = 286,
    DISTANCE_SYMBOLS = 30,
    MAX_CODE_BITS = 15,

    /* The code in which a dynamic block gives the lengths of its other two. */
    PRECODE_SYMBOLS = 19,
    MAX_PRECODE_BITS = 7,
    REPEAT_PREVIOUS = 16,  /* 3 to 6 times, in 2 extra bits */
    REPEAT_ZERO = 17,      /* 3 to 10 times, in 3 */
    REPEAT_ZERO_LONG = 18, /* 11 to 138 times, in 7 */

    ZLIB_HEADER_BYTES = 2,
    ZLIB_TRAILER_BYTES = 4,
    ADLER_MODULUS = 65521,
};

/* The symbol whose length comes i-th in a header: 16, 17, 18, 0, then 8, 7, 9, 6 ... 1, 15. */
SHARED_FN int precode_symbol_at(int i) {
    if (i < 4)
        return i < 3 ? REPEAT_PREVIOUS + i : 0;
    return i % 2 ? 8 - (i - 3) / 2 : 8 + (i - 4) / 2;
}

/* `code` is a length symbol less FIRST_LENGTH_SYMBOL. */
SHARED_FN int length_extra_bits(int code) {
    return code < 8 || code == 28 ? 0 : code / 4 - 1;
}

SHARED_FN int length_base(int code) {
    if (code == 28)
        return MAX_MATCH;
    return MIN_MATCH + (code < 4 ? code : (4 + code % 4) << length_extra_bits(code));
}

SHARED_FN int distance_extra_bits(int symbol) {
    return symbol < 4 ? 0 : symbol / 2 - 1;
}

SHARED_FN int distance_base(int symbol) {
    return 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << distance_extra_bits(symbol));
}
