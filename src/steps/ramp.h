/* The operations that put integer samples through a ramp. */
#pragma once

#include "kernels/shared/ramp.h"
#include "steps/plan.h"

/* On every channel, and to the full range of `type`. */
bool plan_fixed_ramp(struct plan *plan, struct ramp ramp, enum sample_type type,
                     cuimg_error *error);

/* Stretches the colours, leaving out this share of them at each end. */
bool plan_normalising_ramp(struct plan *plan, uint32_t billionths, cuimg_error *error);

/* From gray to 8-bit black and white. */
bool plan_otsu_ramp(struct plan *plan, cuimg_error *error);
