/* Resizing 8-bit images in Pillow's fixed-point arithmetic. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/common/qualifiers.h"

enum { RESAMPLE_BITS = 22, RESAMPLE_HALF = 1 << (RESAMPLE_BITS - 1) };

/* For a sum that started at RESAMPLE_HALF. */
SHARED_FN uint8_t resampled(int32_t sum) {
    const int32_t value = sum >> RESAMPLE_BITS;
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* Rounds colour alpha / 255, since 257 / 65536 is near enough to 1 / 255. */
SHARED_FN uint8_t premultiplied(uint32_t colour, uint32_t alpha) {
    return (uint8_t)((colour * (alpha * 257) + 128 * 257) >> 16);
}

/* Truncates 255 colour / alpha. A pixel's colours share the one division, which is of floats since
 * those divide in vectors. The factor is too large by less than would change any result. */
SHARED_FN uint8_t unpremultiplied(int32_t colour, int32_t alpha) {
    const int32_t factor = (int32_t)((float)(255 << 16) / (float)(alpha ? alpha : 255)) + 1;
    const uint32_t value = (uint32_t)colour * (uint32_t)factor >> 16;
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

/* The horizontal, then the vertical pass of an 8-bit resize. The tables start with a piece_band for
 * each output row, followed by one for each sample of an output row. */
C_LINKAGE launcher launch_resample;

/* The same for two channels or more, with the weighting by alpha. The tables are a struct band for
 * each output row, one for each output column, and then the weights of both as int32_t. The
 * params are an int that no band is longer than. */
enum { MOST_SHORT_TAPS = 6 };
C_LINKAGE launcher launch_resample_short_bands;

C_LINKAGE launcher launch_premultiply;
C_LINKAGE launcher launch_unpremultiply;
