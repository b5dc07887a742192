/* The matrices of a Gaussian, which blur and sharpen share. */
#pragma once

#include "kernels/ops/product/product_form.h"
#include "ops/plan.h"

#define MIN_SIGMA 0.01
#define MAX_SIGMA 10000

/* Appends a filter of radius ceil(4 sigma) that leaves out the taps beyond the image's edges. */
bool plan_gaussian(struct plan *plan, double sigma, struct product_form form, cuimg_error *error);
