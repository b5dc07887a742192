/* Resizing 8-bit images in Pillow's fixed-point arithmetic. */
#pragma once

#include "kernels/shared/qualifiers.h"

enum { RESAMPLE_BITS = 22, RESAMPLE_HALF = 1 << (RESAMPLE_BITS - 1) };

/* For a sum that started at RESAMPLE_HALF. */
SHARED_FN uint8_t resampled(int32_t sum) {
    const int32_t value = sum >> RESAMPLE_BITS;
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

SHARED_FN uint8_t premultiplied(uint32_t colour, uint32_t alpha) {
    const uint32_t product = colour * alpha + 128;
    return (uint8_t)(((product >> 8) + product) >> 8);
}

/* Truncates 255 colour / alpha. A quotient of such small numbers that is not whole is too far
 * from the next whole one for a float to round up to it, and floats divide in vectors. */
SHARED_FN uint8_t unpremultiplied(int32_t colour, int32_t alpha) {
    const int32_t value = (int32_t)((float)(255 * colour) / (float)(alpha ? alpha : 255));
    return (uint8_t)(value < 255 ? value : 255);
}

/* The GPU multiplies bytes, so it gets each weight as three signed base-256 digits, laid out to
 * match the input's aligned pieces. A horizontal band has a zero for each sample of another
 * channel, so the kernel need not know about channels. */
enum { PIECE_SAMPLES = 16, WEIGHT_DIGITS = 3 };

struct weight_piece {
    int8_t digits[WEIGHT_DIGITS][PIECE_SAMPLES]; /* the most significant first */
};

/* One output sample depends on input pieces first to end - 1. Neither ever falls. */
struct piece_band {
    int32_t first, end;
    int64_t offset; /* of its first weight_piece, in bytes from the start of the tables */
};
