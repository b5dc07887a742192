/* The filters that look at a small window around each pixel. */
#pragma once

#include "kernels/common/border.h"
#include "ops/plan.h"

bool plan_smooth(struct plan *plan, enum border border, cuimg_error *error);
bool plan_edges(struct plan *plan, enum border border, cuimg_error *error);
bool plan_median(struct plan *plan, int radius, cuimg_error *error);

/* All of a convolution that does not depend on the image. */
struct prepared_kernel;

/* `weights` go row by row, and the sides are odd and at most MAX_KERNEL_SIDE. A `scale` of 0 stands
 * for their sum. The caller frees the result. */
struct prepared_kernel *prepare_kernel(const double *weights, int rows, int columns, double scale,
                                       enum border border, cuimg_error *error);

/* Alpha is copied, unless the samples are floats and `filters_alpha` is set. */
bool plan_convolution(struct plan *plan, const struct prepared_kernel *prepared, double offset,
                      bool filters_alpha, cuimg_error *error);
