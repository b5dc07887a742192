/* The parts of resizing. An 8-bit image is resampled in fixed point, rounding exactly as Pillow. */
#pragma once

#include "kernels/ops/product/resample.h"
#include "kernels/ops/product/sampling.h"
#include "ops/plan.h"

int64_t weight_count(const struct sampling *sampling);
int64_t most_taps(const struct sampling *sampling);

/* Writes the band's weights, which sum to one, and spoils up to WEIGHT_RUN after them. */
void weigh_band(const struct sampling *sampling, int64_t output, struct band band, double *weights);

/* The tables of a pass. `tables` must have room for them. */
size_t pass_tables_size(const struct sampling *sampling);
bool fill_pass_tables(void *tables, const struct sampling *sampling, cuimg_error *error);

/* Neither of these weights colour by alpha. */
bool plan_pass(struct plan *plan, const struct sampling *sampling, bool vertical,
               cuimg_error *error);
/* On the GPU: the horizontal pass, and then the vertical one. */
bool plan_tensor_passes(struct plan *plan, const struct sampling *across,
                        const struct sampling *down, cuimg_error *error);
/* The same for enlarging and for box filters. This one does weight by alpha. */
bool has_short_bands(const struct sampling *sampling);
bool plan_short_bands(struct plan *plan, const struct sampling *across, const struct sampling *down,
                      cuimg_error *error);

/* For any type of sample, and without tables of weights. */
bool plan_thin_pass(struct plan *plan, const struct sampling *sampling, bool vertical,
                    bool fixed_point, struct product_form form, cuimg_error *error);
