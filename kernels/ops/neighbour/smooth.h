/* The 5x5 triangular filter. Its three rings are three nested boxes, which is how the fast loops
 * sum the inside of an image. smooth_sample() is the definition, and also serves the edges. */
#pragma once

#include "kernels/common/border.h"
#include "kernels/common/launch.h"
#include "kernels/common/samples.h"
#include "kernels/ops/point/luma.h"

enum { SMOOTH_RADIUS = 2, SMOOTH_SIDE = 2 * SMOOTH_RADIUS + 1 };

/* What each box adds to the taps it covers: the outer ring weighs 1, the inner 2, the centre 3. */
struct smooth_weights {
    uint32_t box5, box3, centre;
};

#define SMOOTH_WEIGHTS                                                                             \
    { 1, 1, 1 }

struct smooth_params {
    enum border border;
};

SHARED_FN uint32_t smooth_tap_weight(struct smooth_weights weights, int dx, int dy) {
    const bool inner = dx >= -1 && dx <= 1 && dy >= -1 && dy <= 1;
    return weights.box5 + (inner ? weights.box3 : 0) + (dx == 0 && dy == 0 ? weights.centre : 0);
}

/* The sum of the weights used in row y, away from the left and right edges. */
SHARED_FN uint32_t smooth_row_weight(struct smooth_weights weights, int64_t y, int64_t height,
                                     enum border border) {
    const int64_t beyond = border == BORDER_SKIP ? 0 : (int)SMOOTH_RADIUS;
    const int64_t above = min64(y + beyond, SMOOTH_RADIUS);
    const int64_t below = min64(height - 1 - y + beyond, SMOOTH_RADIUS);
    return weights.box5 * SMOOTH_SIDE * (uint32_t)(1 + above + below) +
           weights.box3 * 3 * (1U + (above > 0) + (below > 0)) + weights.centre;
}

/* Channel c of output pixel (x, y). With `of_luma`, the input is RGB and the output its gray. */
SHARED_FN uint32_t smooth_sample(const struct view *in, struct layout layout, bool of_luma,
                                 struct smooth_weights weights, enum border border, int64_t x,
                                 int64_t y, int c) {
    const int alpha = layout.channels - 1;
    const bool by_alpha = has_alpha(layout.channels) && c != alpha;
    /* A tap that is left out reads the centre instead, so that no load hangs on a branch. */
    const uint8_t *rows[SMOOTH_SIDE];
    int offsets[SMOOTH_SIDE];
    bool has_row[SMOOTH_SIDE], has_column[SMOOTH_SIDE];
    UNROLLED
    for (int i = 0; i < SMOOTH_SIDE; i++) {
        const int64_t tap_y = border_index(y + i - SMOOTH_RADIUS, in->height, border);
        const int64_t tap_x = border_index(x + i - SMOOTH_RADIUS, in->width, border);
        has_row[i] = tap_y >= 0;
        has_column[i] = tap_x >= 0;
        rows[i] = view_row(in, has_row[i] ? tap_y : y) + x * pixel_bytes(layout);
        offsets[i] = has_column[i] ? (int)(tap_x - x) * layout.channels : 0;
    }
    uint64_t sum = 0;
    uint32_t total = 0;
    UNROLLED
    for (int i = 0; i < SMOOTH_SIDE; i++) {
        UNROLLED
        for (int j = 0; j < SMOOTH_SIDE; j++) {
            const uint8_t *row = rows[i];
            const int at = offsets[j];
            uint32_t weight = has_row[i] && has_column[j]
                                  ? smooth_tap_weight(weights, j - SMOOTH_RADIUS, i - SMOOTH_RADIUS)
                                  : 0;
            uint32_t value = load_sample(row, at + c, layout.type);
            if (of_luma)
                value = luma(value, load_sample(row, at + 1, layout.type),
                             load_sample(row, at + 2, layout.type));
            if (by_alpha)
                weight *= load_sample(row, at + alpha, layout.type);
            sum += (uint64_t)weight * value;
            total += weight;
        }
    }
    return total ? (uint32_t)((sum + total / 2) / total) : 0;
}

/* Takes struct smooth_params. From RGB to gray, it is `gray` and `smooth` in one pass. */
C_LINKAGE launcher launch_smooth;
