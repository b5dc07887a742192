/* Operations that only move pixels, in any layout. */
#pragma once

#include "ops/plan.h"

struct rectangle {
    int64_t x, y, width, height;
};

/* In the middle of an image, or half a pixel up and to the left of it. */
struct rectangle centred_rectangle(struct shape image, int64_t width, int64_t height);

/* Fails if the area does not lie inside the image. */
bool plan_crop(struct plan *plan, struct rectangle area, cuimg_error *error);

/* Output pixel (x, y) is input pixel (columns[x], rows[y]). `rows` must never fall. Both tables
 * are copied, and the plan's scale is left to the caller. */
bool plan_gather(struct plan *plan, const int32_t *columns, int64_t width, const int32_t *rows,
                 int64_t height, cuimg_error *error);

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
