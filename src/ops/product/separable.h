/* The fast case of the banded product: a short, symmetric filter whose taps outside the image are
 * left out. */
#pragma once

#include "kernels/ops/product/separable.h"
#include "ops/plan.h"

/* `weights` has 2 radius + 1 elements, of any sum. The radius is at most MAX_SEPARABLE_RADIUS, and
 * the form keeps the layout, and weights by any alpha. */
bool plan_separable_filter(struct plan *plan, const double *weights, int radius,
                           struct product_form form, cuimg_error *error);
