/* Resizing, by whichever product suits the samples and the shape. */
#pragma once

#include "kernels/ops/product/sampling.h"
#include "ops/geometry/geometry.h"

/* To `width` by `height`, of which only `kept` is made. */
bool plan_resize(struct plan *plan, enum resize_filter filter, int64_t width, int64_t height,
                 struct rectangle kept, cuimg_error *error);

/* As plan_crop, but a resize just before it is planned again to make only what the crop keeps. */
bool plan_crop_of_resize(struct plan *plan, struct rectangle area, cuimg_error *error);
