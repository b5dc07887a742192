/* The strength of an edge, by Sobel's operator. */
#pragma once

#include <math.h>

#include "kernels/common/border.h"
#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

/* What a row of three samples gives to the two gradients. Whole numbers of this size are exact. */
struct sobel_row {
    float slope, level;
};

SHARED_FN struct sobel_row sobel_row_of(float left, float centre, float right) {
    const struct sobel_row row = {right - left, fmaf(2, centre, left + right)};
    return row;
}

/* Scaled so that a straight step from black to white gives white. */
SHARED_FN float sobel_magnitude(struct sobel_row above, struct sobel_row middle,
                                struct sobel_row below, bool of_floats) {
    const float gx = fmaf(2, middle.slope, above.slope + below.slope);
    const float gy = below.level - above.level;
    if (of_floats) /* whose squares need the range of a double */
        return sum_to_float((float)(sqrt((double)gx * gx + (double)gy * gy) / 4));
    /* Too small to change a result, it keeps flat areas off a GPU's slow path for the root of 0. */
    const float trace = 1e-9F;
    return sqrtf(fmaf(gx, gx, fmaf(gy, gy, trace))) / 4;
}

/* The params are an enum border. */
C_LINKAGE launcher launch_edges;
