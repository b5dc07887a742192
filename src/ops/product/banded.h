/* The banded product: each channel X becomes L X R', in floating point, where every row of L and
 * of R is zero outside one run of taps. */
#pragma once

#include "kernels/ops/product/banded.h"
#include "ops/plan.h"

/* Makes `outputs` rows or columns of an image from those that it has. */
struct band_matrix {
    int64_t outputs;
    struct band *bands; /* one for each output; neither first nor first + count ever falls */
    double *weights;    /* which bands may share */
    int64_t weight_count;
    double *scales; /* optional: a factor for each output's sum, freed with the matrix */
};

/* Leaves the bands and weights to be filled in. A matrix may be freed even if this fails. */
bool band_matrix_create(struct band_matrix *matrix, int64_t outputs, int64_t weight_count,
                        cuimg_error *error);
void band_matrix_free(struct band_matrix *matrix);

/* Appends the product of `left`, which makes the rows, and `right`, which makes the columns. NULL
 * leaves that side as it is. The operation keeps its own copy of both. */
bool plan_banded_product(struct plan *plan, const struct band_matrix *left,
                         const struct band_matrix *right, struct product_form form,
                         cuimg_error *error);

struct matrix_pair {
    const struct band_matrix *left, *right;
};

/* One average as two products, with floats between them. */
bool plan_two_products(struct plan *plan, struct matrix_pair first, struct matrix_pair second,
                       struct product_form form, cuimg_error *error);

/* For weights that sum to one. Keeps the layout, weights colour by alpha, and clamps at white. */
struct product_form average_form(struct layout layout);
