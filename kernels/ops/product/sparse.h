/* One factor of a sparse product: butterflies, each of which makes a few places of a line from a
 * few of the line before. Every result is one chain of fmaf over its butterfly's sources, in order.
 */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

/* In place of a target, for a result that is not wanted. */
enum { NO_INDEX = -1 };

struct factor_shape {
    int32_t butterflies;
    int32_t side; /* even, since results are made two at a time */
};

/* A factor's tables. */
struct factor_arrays {
    int32_t *sources, *targets; /* [butterflies][side] */
    float *weights;             /* [butterflies][side / 2][side][2]: by pair, source and result */
};

SHARED_FN int64_t factor_places(struct factor_shape shape) {
    return (int64_t)shape.butterflies * shape.side;
}

SHARED_FN size_t factor_size(struct factor_shape shape) {
    return (size_t)factor_places(shape) *
           (2 * sizeof(int32_t) + (size_t)shape.side * sizeof(float));
}

SHARED_FN struct factor_arrays find_factor_arrays(const void *tables, struct factor_shape shape) {
    int32_t *sources = (int32_t *)tables, *targets = sources + factor_places(shape);
    const struct factor_arrays arrays = {sources, targets,
                                         (float *)(targets + factor_places(shape))};
    return arrays;
}

/* Applies one factor along the rows of a float image. Its params are a struct factor_shape. */
C_LINKAGE launcher launch_sparse_factor;
