/* The banded product for 8-bit images, which rounds exactly as Pillow's resize does. */
#pragma once

#include "ops/product/banded.h"

/* As plan_banded_product, for 8-bit samples of the full range. */
bool plan_resample(struct plan *plan, const struct band_matrix *left,
                   const struct band_matrix *right, cuimg_error *error);

/* The parts of it. Each back end has its own order of work and layout of weights. */
int32_t fixed_point_weight(double weight);
/* Copies a matrix, with its weights from weights[offset] on. */
void lay_out_fixed_point(const struct band_matrix *matrix, struct band *bands, int32_t *weights,
                         uint32_t offset);
bool plan_resample_on_cpu(struct plan *plan, const struct band_matrix *left,
                          const struct band_matrix *right, cuimg_error *error);
bool plan_resample_on_gpu(struct plan *plan, const struct band_matrix *left,
                          const struct band_matrix *right, cuimg_error *error);

/* The GPU's way for enlarging and for box filters, which weights by alpha itself. */
bool has_short_bands(const struct band_matrix *matrix);
bool plan_short_bands_on_gpu(struct plan *plan, const struct band_matrix *left,
                             const struct band_matrix *right, cuimg_error *error);
