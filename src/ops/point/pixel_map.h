#pragma once

#include "kernels/ops/point/pixel_map.h"
#include "ops/plan.h"

/* From floats to so many channels of floats. `values` may be NULL. */
bool plan_pixel_map(struct plan *plan, enum pixel_map map, int channels,
                    const float values[MAP_VALUES], cuimg_error *error);

/* Stretches float colours to 0 to 1, leaving out this share of them at each end. */
bool plan_normalising_map(struct plan *plan, uint32_t billionths, cuimg_error *error);
