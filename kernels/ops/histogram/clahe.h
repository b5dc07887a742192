/* Contrast-limited adaptive histogram equalisation, with OpenCV's arithmetic. Each tile's clipped
 * histogram gives a curve, and a pixel goes through the curves of the four nearest tiles. */
#pragma once

#include "kernels/common/border.h"
#include "kernels/common/launch.h"
#include "kernels/common/samples.h"
#include "kernels/ops/histogram/histogram.h"
#include "kernels/ops/point/depth.h"
#include "kernels/ops/point/luma.h"

struct clahe_params {
    double limit; /* of a bin, in mean bins; 0 for none */
    int32_t across, down;
};

struct clahe_tile {
    int64_t width, height;
    float per_column, per_row; /* their reciprocals */
};

/* The params are a struct clahe_params, and the tables a struct clahe_tile. The state is a curve
 * of uint16_t for each tile, and on the GPU a histogram of uint32_t for each after those. */
C_LINKAGE launcher launch_clahe_survey;
C_LINKAGE launcher launch_clahe;

/* Of a pixel's colour. */
SHARED_FN uint32_t tone_of(const uint8_t *row, int64_t x, int channels, enum sample_type type) {
    const uint32_t first = load_sample(row, x * channels, type);
    return colour_channels(channels) == 1 ? first
                                          : luma(first, load_sample(row, x * channels + 1, type),
                                                 load_sample(row, x * channels + 2, type));
}

SHARED_FN bool is_visible(const uint8_t *row, int64_t x, int channels, enum sample_type type) {
    return !has_alpha(channels) || load_sample(row, (x + 1) * channels - 1, type) != 0;
}

/* To the nearest, halves to even: floats from 2^23 on are whole. */
SHARED_FN uint32_t nearest_count(float value) {
    return bits_of_float(value + 0x1p23F) - bits_of_float(0x1p23F);
}

SHARED_FN uint32_t most_in_a_bin(double limit, uint32_t pixels, uint32_t bins) {
    return limit > 0 ? (uint32_t)fmin(fmax(limit * pixels / bins, 1.0), (double)pixels) : pixels;
}

/* What was clipped goes back: as much to every bin, and the rest to bins at equal steps. */
struct refill {
    int32_t each, rest;
    float per_step, scale;
};

/* A tile with no visible pixel gets one for each bin, which leaves the tones as they are. */
SHARED_FN struct refill make_refill(uint32_t pixels, uint32_t kept, uint32_t bins) {
    const uint32_t total = pixels ? pixels : bins, rest = (total - kept) % bins;
    const uint32_t step = rest ? bins / rest : 1;
    const struct refill refill = {(int32_t)((total - kept) / bins), (int32_t)rest, 1 / (float)step,
                                  (float)(bins - 1) / (float)total};
    return refill;
}

/* `kept` is the sum of the clipped bins up to this one. */
SHARED_FN uint16_t curve_at(int32_t bin, int32_t kept, struct refill refill) {
    /* The half keeps the product far from a whole number, so this is an exact division. */
    const int32_t steps = (int32_t)(((float)bin + 0.5F) * refill.per_step) + 1;
    const int32_t sum =
        kept + refill.each * (bin + 1) + (steps < refill.rest ? steps : refill.rest);
    return (uint16_t)nearest_count((float)sum * refill.scale);
}

/* Along one axis: the tiles whose centres lie on either side of a pixel. */
struct between {
    int32_t before, after;
    float share; /* of the second */
};

SHARED_FN struct between tiles_around(int32_t pixel, float per_pixel, int32_t tiles) {
    const float place = (float)pixel * per_pixel - 0.5F;
    const int32_t before = place < 0 ? -1 : (int32_t)place;
    const struct between between = {before > 0 ? before : 0,
                                    before + 1 < tiles ? before + 1 : tiles - 1,
                                    place - (float)before};
    return between;
}

/* Number n of the four, in reading order. */
SHARED_FN int32_t nearby_tile(int n, struct between columns, struct between rows, int32_t across) {
    return (n / 2 ? rows.after : rows.before) * across + (n % 2 ? columns.after : columns.before);
}

SHARED_FN float blend(float before, float after, float share) {
    return before * (1 - share) + after * share;
}

SHARED_FN uint32_t blend_curves(const float values[4], float across, float down) {
    return nearest_count(
        blend(blend(values[0], values[1], across), blend(values[2], values[3], across), down));
}

/* Moving all three samples alike changes a colour's luma, and keeps its chroma. */
SHARED_FN uint32_t with_tone(uint32_t sample, uint32_t old_tone, uint32_t tone, uint32_t white) {
    const int32_t moved = (int32_t)(sample + tone - old_tone);
    return moved < 0 ? 0 : (uint32_t)(moved < (int32_t)white ? moved : (int32_t)white);
}
