/* Resizing 8-bit images in Pillow's fixed-point arithmetic. */
#pragma once

#include "kernels/ops/product/banded.h"

enum { RESAMPLE_BITS = 22, RESAMPLE_HALF = 1 << (RESAMPLE_BITS - 1) };

/* For a sum that started at RESAMPLE_HALF. */
SHARED_FN uint8_t resampled(int32_t sum) {
    const int32_t value = sum >> RESAMPLE_BITS;
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

SHARED_FN int32_t fixed_point_weight(double weight) {
    return (int32_t)(weight * (1 << RESAMPLE_BITS) + (weight < 0 ? -0.5 : 0.5));
}

/* The tables of one pass are a struct band for each output, and then these. */
SHARED_FN const int32_t *pass_weights(const void *tables, int64_t outputs) {
    return (const int32_t *)((const struct band *)tables + outputs);
}

C_LINKAGE launcher launch_horizontal_pass;
C_LINKAGE launcher launch_vertical_pass;

/* Tensor cores multiply bytes, so they get each weight as three signed base-256 digits, laid out to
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
C_LINKAGE launcher launch_tensor_passes;

/* Its blocks walk through all the input rows of their tiles. Past this shrink too few blocks would
 * share the horizontal pass, so that is to get a launch of its own. */
enum { MAX_FUSED_SHRINK = 32 };

/* The same for two channels or more, with the weighting by alpha. The params are an int that no
 * band is longer than. */
enum { MOST_SHORT_TAPS = 6 };
C_LINKAGE launcher launch_resample_short_bands;

/* Its tables are the offset of the horizontal pass's, the vertical pass's, and then those. */
SHARED_FN struct band *short_bands(const void *tables, bool vertical) {
    return (struct band *)((uint8_t *)tables +
                           (vertical ? sizeof(size_t) : *(const size_t *)tables));
}
