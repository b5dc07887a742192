#pragma once

#include "kernels/ops/point/calibrate.h"
#include "ops/plan.h"

/* `frame` has the picture's size, in rows frame_pitch() apart, and outlives the plan. It is gray,
 * or has the picture's colours. */
bool plan_calibration(struct plan *plan, struct calibrate_params params, const void *frame,
                      cuimg_error *error);
