/* The banded product of a short, symmetric filter, which is the same at every pixel and so needs
 * no tables. Columns are summed first, then rows, each in float and in ascending order. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

enum { MAX_SEPARABLE_RADIUS = 64 };

struct separable_filter {
    struct product_form form;
    int radius;
    float weights[2 * MAX_SEPARABLE_RADIUS + 1]; /* they sum to one */
    /* Half of the middle weight, plus the first i on one side of it: 0.5 at the radius. */
    float side_sums[MAX_SEPARABLE_RADIUS + 1];
};

/* Makes up for the taps of pixel i that lie outside a side of n pixels; exactly 1 if none do. */
SHARED_FN float edge_scale(const struct separable_filter *filter, int64_t i, int64_t n) {
    return 1 / (filter->side_sums[clamp64(i, 0, filter->radius)] +
                filter->side_sums[clamp64(n - 1 - i, 0, filter->radius)]);
}

/* The params are a struct separable_filter. */
C_LINKAGE launcher launch_separable;
