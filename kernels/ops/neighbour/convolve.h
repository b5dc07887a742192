/* A user's kernel, as both back ends apply it.
 *
 * A sample's sum takes the taps column by column, each with one fused multiply-add. It is then
 * multiplied by its correction, if the border is BORDER_SKIP, and becomes
 * fma(sum, factor, offset). All of that is in float, or in double where float could be wrong by
 * half a count. Float images take doubles, and pass over the taps that have no weight. */
#pragma once

#include "kernels/common/border.h"
#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

enum { MAX_KERNEL_RADIUS = 7, MAX_KERNEL_SIDE = 2 * MAX_KERNEL_RADIUS + 1 };
enum { MAX_TAPS = MAX_KERNEL_SIDE * MAX_KERNEL_SIDE };

struct convolution {
    int radius_x, radius_y;
    enum border border;
    bool in_double, filters_alpha;
    double factor, offset;
    union { /* column by column */
        float floats[MAX_TAPS];
        double doubles[MAX_TAPS];
    } weights;
};

/* With BORDER_SKIP, a task's tables hold one double for each way in which the edges can cut the
 * kernel: the whole kernel's sum over that of the remaining taps. Along one side, a cut is
 * numbered by how many taps it takes from the start and from the end. */
SHARED_FN int cut_count(int radius) {
    return (radius + 1) * (radius + 1);
}

/* For a centre that has so many pixels before it, and so many after. */
SHARED_FN int cut_between(int before, int after, int radius) {
    return (before < radius ? radius - before : 0) * (radius + 1) +
           (after < radius ? radius - after : 0);
}

SHARED_FN int cut_at(int64_t centre, int64_t length, int radius) {
    return cut_between((int)centre, (int)(length - 1 - centre), radius);
}

/* The first tap that a cut leaves, and the one after the last. */
SHARED_FN int cut_first(int cut, int radius) {
    return cut / (radius + 1);
}

SHARED_FN int cut_end(int cut, int radius) {
    return 2 * radius + 1 - cut % (radius + 1);
}

SHARED_FN int correction_index(const struct convolution *kernel, int cut_x, int cut_y) {
    return cut_y * cut_count(kernel->radius_x) + cut_x;
}

/* The params are a struct convolution. */
C_LINKAGE launcher launch_convolve;
