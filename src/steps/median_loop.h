/* The CPU's median, for the integer type that the including file calls `lanes`. The compiler puts
 * as many of them side by side as a vector holds. */
#pragma once

#include "core/vectorise.h"
#include "steps/neighbourhood.h"

SPECIALISED lanes lesser(lanes a, lanes b) {
    return a < b ? a : b;
}

SPECIALISED lanes greater(lanes a, lanes b) {
    return a > b ? a : b;
}

#define NETWORK_FN SPECIALISED
#define UNROLLED _Pragma("GCC unroll 64")
#include "kernels/shared/median_network.h"

SPECIALISED void median_rows(const struct stretch *stretch, lanes *restrict upper,
                             lanes *restrict lower, int64_t channels, int radius) {
    const int side = 2 * radius + 1;
    for (int64_t first = 0; first < (int64_t)stretch->blocks * STRETCH_BLOCK;
         first += STRETCH_BLOCK) {
        for (int64_t x = 0; x < STRETCH_BLOCK; x++) {
            lanes rows[(MAX_MEDIAN_SIDE + 1) * MAX_MEDIAN_SIDE];
            lanes *row = rows;
            UNROLLED
            for (int line = 0; line <= side; line++, row += side) {
                const lanes *centre = (const lanes *)stretch->in[line] + first + x;
                UNROLLED
                for (int i = 0; i < side; i++)
                    row[i] = centre[(i - radius) * channels];
                sort_row(row, side);
            }
            two_medians(rows, side, &upper[first + x], &lower[first + x]);
        }
    }
}

SPECIALISED void median_stretch(const struct op *op, struct stretch stretch) {
    if (op->radius == 1)
        median_rows(&stretch, stretch.out[0], stretch.out[1], op->in.layout.channels, 1);
    else if (op->radius == 2)
        median_rows(&stretch, stretch.out[0], stretch.out[1], op->in.layout.channels, 2);
    else
        median_rows(&stretch, stretch.out[0], stretch.out[1], op->in.layout.channels, 3);
}
