/* Facts of the JPEG standard, and of libjpeg's arithmetic, that decoder and encoder share. */
#pragma once

#include "kernels/common/qualifiers.h"

enum {
    JPEG_BLOCK_SIDE = 8,
    JPEG_BLOCK_SIZE = 64,
    JPEG_SAMPLE_CENTRE = 128,
    JPEG_MAX_CODE_BITS = 16,
};

/* An AC symbol holds a run of zeros in its high half, and the bits of a value in its low half. */
enum { JPEG_END_OF_BLOCK = 0x00, JPEG_SIXTEEN_ZEROS = 0xf0 };

/* A marker is JPEG_MARKER and one more byte. In coded data, JPEG_MARKER and a zero stand for
 * JPEG_MARKER itself. */
enum {
    JPEG_MARKER = 0xff,
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_RESTART_MARKERS = 8,
    JPEG_END_OF_IMAGE = 0xd9,
};

/* Initialises an array with the place, 8 * row + column, of each coefficient in coded order. */
/* clang-format off */
#define JPEG_ZIGZAG {                                                                              \
     0,  1,  8, 16,  9,  2,  3, 10, 17, 24, 32, 25, 18, 11,  4,  5,                                \
    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13,  6,  7, 14, 21, 28,                                \
    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,                                \
    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63}
/* clang-format on */

/* For an index that is a constant, as in an unrolled loop. */
SHARED_FN int jpeg_zigzag(int index) {
    const uint8_t places[JPEG_BLOCK_SIZE] = JPEG_ZIGZAG;
    return places[index];
}

/* libjpeg's accurate integer transforms follow Loeffler, Ligtenberg and Moschytz. Their factors,
 * named after their values, have DCT_FACTOR_BITS of fraction, and the first pass leaves
 * DCT_PASS_BITS of fraction for the second. */
enum { DCT_FACTOR_BITS = 13, DCT_PASS_BITS = 2 };
enum {
    DCT_0_298631336 = 2446,
    DCT_0_390180644 = 3196,
    DCT_0_541196100 = 4433,
    DCT_0_765366865 = 6270,
    DCT_0_899976223 = 7373,
    DCT_1_175875602 = 9633,
    DCT_1_501321110 = 12299,
    DCT_1_847759065 = 15137,
    DCT_1_961570560 = 16069,
    DCT_2_053119869 = 16819,
    DCT_2_562915447 = 20995,
    DCT_3_072711026 = 25172,
};
