/* Operations that only move pixels, in any layout. */
#pragma once

#include "ops/plan.h"

/* In the middle of an image, or half a pixel up and to the left of it. */
struct rectangle centred_rectangle(struct shape image, int64_t width, int64_t height);

bool lies_inside(struct rectangle area, struct shape image);

/* Fails if the area does not lie inside the image. */
bool plan_crop(struct plan *plan, struct rectangle area, cuimg_error *error);

/* Returns indices to fill in: the input column of each output column, and then the input row of
 * each output row. Neither may fall. The plan's scale and transform are left to the caller. */
int32_t *plan_gather(struct plan *plan, int64_t width, int64_t height, cuimg_error *error);

/* What to do to a picture, numbered as EXIF numbers it. Turns are clockwise. */
enum orientation {
    ORIENT_KEEP = 1,
    ORIENT_FLIP_H,
    ORIENT_TURN_180,
    ORIENT_FLIP_V,
    ORIENT_TRANSPOSE,
    ORIENT_TURN_90,
    ORIENT_TRANSVERSE,
    ORIENT_TURN_270
};

/* Any other number is taken as ORIENT_KEEP. */
bool plan_orientation(struct plan *plan, enum orientation orientation, cuimg_error *error);
