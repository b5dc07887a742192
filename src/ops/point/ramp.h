/* The operations that put integer samples through a ramp. */
#pragma once

#include "kernels/ops/point/ramp.h"
#include "ops/plan.h"

/* To another white, on every channel. An image with alpha must change its sample type. */
bool plan_rescaling_ramp(struct plan *plan, struct layout out, cuimg_error *error);

/* Takes colours from `low` to `high`, which is more, to black and white. Keeps alpha. */
bool plan_stretching_ramp(struct plan *plan, uint32_t low, uint32_t high, cuimg_error *error);

/* Stretches the colours, leaving out this share of them at each end. */
bool plan_normalising_ramp(struct plan *plan, uint32_t billionths, cuimg_error *error);

/* Both from gray to 8-bit black and white. On the GPU the first takes any layout. */
bool plan_fixed_threshold(struct plan *plan, uint32_t level, cuimg_error *error);
bool plan_otsu_threshold(struct plan *plan, cuimg_error *error);
