/* The sparse product: each channel X of x / white becomes L X R', in float, where L and R are each
 * a product of a few factors with a few weights in every row. */
#pragma once

#include "core/memory.h"
#include "kernels/ops/product/sparse.h"
#include "ops/plan.h"

enum { MAX_FACTORS = 16 };

/* A square matrix. All zero has no factors yet. */
struct sparse_matrix {
    struct sparse_outline {
        int count;
        struct sparse_factor {
            struct factor_shape shape;
            int64_t length;     /* of the line that it makes */
            size_t offset;      /* in the tables */
        } factors[MAX_FACTORS]; /* in the order that they are applied */
    } outline;
    struct buffer tables;
};

/* Applies `left` down the columns, and then `right` along the rows. Copies both. */
bool plan_sparse_product(struct plan *plan, const struct sparse_matrix *left,
                         const struct sparse_matrix *right, cuimg_error *error);
