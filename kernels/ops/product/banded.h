/* The tables of the banded product. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

/* One output is the sum over t < count of weights[offset + t] * input[first + t]. */
struct band {
    int32_t first, count;
    uint32_t offset;
};

/* Where the arrays of one matrix lie, in bytes from the start of the tables. */
struct band_arrays {
    int64_t bands, weights;
    int64_t scales; /* 0 if there are none */
};

/* The start of the tables. */
struct banded_tables {
    struct band_arrays left, right;
};

struct band_side {
    const struct band *bands;
    const double *weights, *scales;
    bool is_scaled;
};

SHARED_FN struct band_side find_band_side(const struct banded_tables *tables,
                                          struct band_arrays arrays) {
    const uint8_t *start = (const uint8_t *)tables;
    const struct band_side side = {(const struct band *)(start + arrays.bands),
                                   (const double *)(start + arrays.weights),
                                   (const double *)(start + arrays.scales), arrays.scales != 0};
    return side;
}

SHARED_FN int64_t band_end(struct band band) {
    return (int64_t)band.first + band.count;
}

SHARED_FN double band_scale(struct band_side side, int64_t output) {
    return side.is_scaled ? side.scales[output] : 1;
}

SHARED_FN double scaled_sum(double sum, double row_scale, double column_scale) {
    return sum * row_scale * column_scale;
}

/* Sharpening would amplify the rounding of a division by alpha in float. So it divides early, which
 * leaves the sum of alpha at 1, or 0. */
SHARED_FN bool divides_early(const struct product_form *form) {
    return form->sharpening != 0 && (form->alpha & ALPHA_DIVIDES);
}

SHARED_FN double divided_by_alpha(double sum, double alpha_sum) {
    return alpha_sum >= FLT_MIN ? sum / alpha_sum : 0;
}

/* The params are a struct product_form, and the tables start with a struct banded_tables. */
C_LINKAGE launcher launch_banded;
