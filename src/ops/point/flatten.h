#pragma once

#include "kernels/ops/point/flatten.h"
#include "ops/plan.h"

/* Puts an image with alpha on a colour, which is 8-bit whatever the image's depth. With `as_rgb`,
 * gray becomes RGB too. */
bool plan_flatten(struct plan *plan, const uint8_t rgb[RGB_CHANNELS], bool as_rgb,
                  cuimg_error *error);
bool plan_flatten_on_white(struct plan *plan, bool as_rgb, cuimg_error *error);
