/* The 5x5 triangular filter. Its three rings are three nested boxes, which is how the fast loops
 * sum the inside of an image. smooth_sample() is the definition, and also serves the edges. */
#pragma once

#include "kernels/shared/border.h"
#include "kernels/shared/luma.h"
#include "kernels/shared/samples.h"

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
    uint64_t sum = 0;
    uint32_t total = 0;
    for (int dy = -SMOOTH_RADIUS; dy <= SMOOTH_RADIUS; dy++) {
        const int64_t tap_y = border_index(y + dy, in->height, border);
        for (int dx = -SMOOTH_RADIUS; dx <= SMOOTH_RADIUS; dx++) {
            const int64_t tap_x = border_index(x + dx, in->width, border);
            /* A tap that is left out reads the centre instead, so that no load hangs on a branch.
             */
            const bool used = tap_x >= 0 && tap_y >= 0;
            const uint8_t *row = view_row(in, tap_y >= 0 ? tap_y : y);
            const int64_t at = (tap_x >= 0 ? tap_x : x) * layout.channels;
            uint32_t weight = used ? smooth_tap_weight(weights, dx, dy) : 0;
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
