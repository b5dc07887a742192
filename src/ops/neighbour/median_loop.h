/* The CPU's median, for the integer type that the including file calls `lanes`, with the names that
 * it makes by MEDIAN_NAME(). The compiler puts as many of them side by side as a vector holds. */
#pragma once

#include "core/vectorise.h"
#include "ops/neighbour/neighbourhood.h"

SPECIALISED lanes lesser(lanes a, lanes b) {
    return a < b ? a : b;
}

SPECIALISED lanes greater(lanes a, lanes b) {
    return a > b ? a : b;
}

#define NETWORK_FN SPECIALISED
#define NETWORK_LOOP UNROLL_FULLY
#include "kernels/ops/neighbour/median.h"
#include "kernels/ops/neighbour/median_network.h"
#include "ops/neighbour/median.h"

/* From a sample to what is compared, and back. */
SPECIALISED lanes reordered(lanes value) {
    return sizeof value == sizeof(float) ? (lanes)ordered_bits(value) : value;
}

SPECIALISED void store_medians(const lanes *rows, int side, lanes *upper, lanes *lower) {
    two_medians(rows, side, upper, lower);
    *upper = reordered(*upper);
    *lower = reordered(*lower);
}

SPECIALISED void load_sorted(lanes *row, const lanes *centre, int64_t channels, int side) {
    NETWORK_LOOP
    for (int i = 0; i < side; i++)
        row[i] = reordered(centre[(i - side / 2) * channels]);
    sort_row(row, side);
}

/* The smallest window fits the registers, and is quickest made in one go. */
SPECIALISED void small_medians(struct stretch stretch, lanes *restrict upper, lanes *restrict lower,
                               int64_t channels) {
    enum { SIDE = 3, LINES = SIDE + 1 };
    for (int64_t x = 0; x < (int64_t)stretch.vectors * STRETCH_VECTOR; x++) {
        lanes rows[LINES * SIDE];
        NETWORK_LOOP
        for (ptrdiff_t i = 0; i < LINES; i++)
            load_sorted(&rows[i * SIDE], (const lanes *)stretch.in[i] + x, channels, SIDE);
        store_medians(rows, SIDE, &upper[x], &lower[x]);
    }
}

/* For the others, a vector of samples first becomes `side` vectors: the lowest value in each
 * sample's row of the window, the next lowest, and so on. */
SPECIALISED void sort_vectors(const lanes *in, lanes *restrict sorted, int vectors,
                              int64_t channels, int side) {
    for (; vectors > 0;
         vectors--, in += STRETCH_VECTOR, sorted += (ptrdiff_t)side * STRETCH_VECTOR) {
        for (int x = 0; x < STRETCH_VECTOR; x++) {
            lanes row[MAX_MEDIAN_SIDE];
            load_sorted(row, in + x, channels, side);
            NETWORK_LOOP
            for (int i = 0; i < side; i++)
                sorted[i * STRETCH_VECTOR + x] = row[i];
        }
    }
}

SPECIALISED void select_vectors(struct stretch stretch, lanes *restrict upper,
                                lanes *restrict lower, int side) {
    for (int64_t first = 0; first < (int64_t)stretch.vectors * STRETCH_VECTOR;
         first += STRETCH_VECTOR) {
        for (int x = 0; x < STRETCH_VECTOR; x++) {
            lanes rows[(MAX_MEDIAN_SIDE + 1) * MAX_MEDIAN_SIDE];
            NETWORK_LOOP
            for (int i = 0; i < (side + 1) * side; i++) {
                const lanes *sorted = (const lanes *)stretch.in[i / side] + first * side;
                rows[i] = sorted[i % side * STRETCH_VECTOR + x];
            }
            store_medians(rows, side, &upper[first + x], &lower[first + x]);
        }
    }
}

VECTORISED static void MEDIAN_NAME(sort_line)(const struct op *op, const void *row, void *to,
                                              int vectors) {
    if (op->radius == 2)
        sort_vectors(row, to, vectors, op->in.layout.channels, 5);
    else
        sort_vectors(row, to, vectors, op->in.layout.channels, 7);
}

VECTORISED static void MEDIAN_NAME(find_medians)(const struct op *op,
                                                 const struct stretch *stretch) {
    if (op->radius == 1)
        small_medians(*stretch, stretch->out[0], stretch->out[1], op->in.layout.channels);
    else if (op->radius == 2)
        select_vectors(*stretch, stretch->out[0], stretch->out[1], 5);
    else
        select_vectors(*stretch, stretch->out[0], stretch->out[1], 7);
}

void MEDIAN_NAME(median)(const struct op *op, const struct task *task, void *scratch) {
    const struct neighbourhood neighbourhood = {.radius_x = (int)op->radius,
                                                .border = BORDER_REPLICATE,
                                                .rows_at_once = 2,
                                                .filter = MEDIAN_NAME(find_medians),
                                                .digest =
                                                    op->radius > 1 ? MEDIAN_NAME(sort_line) : NULL,
                                                .growth = 2 * (int)op->radius + 1};
    filter_neighbourhoods(&neighbourhood, op, task, scratch);
}
