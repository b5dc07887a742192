/* The dense product: each channel X of x / white becomes L X R, in float. */
#pragma once

#include "kernels/shared/dense.h"
#include "steps/plan.h"

enum { MAX_DENSE_SIDE = 16384 };

struct dense_matrix {
    int64_t rows, columns; /* at most MAX_DENSE_SIDE */
    /* Writes the row's values. It saves a second copy of what may be a gigabyte. */
    void (*write_row)(const struct dense_matrix *matrix, int64_t row, float *values);
    const void *source;
};

/* NULL leaves that side as it is. The shapes must fit the image. */
bool plan_dense_product(struct plan *plan, const struct dense_matrix *left,
                        const struct dense_matrix *right, cuimg_error *error);
