/* The dense product: each channel X of x / white becomes L X R, in float. */
#pragma once

#include "kernels/ops/product/dense.h"
#include "ops/plan.h"

enum { MAX_DENSE_SIDE = 16384 };

struct dense_matrix {
    int64_t rows, columns; /* at most MAX_DENSE_SIDE */
    const float *values;   /* row by row */
};

/* NULL leaves that side as it is. The shapes must fit the image. */
bool plan_dense_product(struct plan *plan, const struct dense_matrix *left,
                        const struct dense_matrix *right, cuimg_error *error);
