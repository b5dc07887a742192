#pragma once

#include "ops/plan.h"

/* Puts an image with alpha on white. With `as_rgb`, gray becomes RGB too. */
bool plan_flatten_on_white(struct plan *plan, bool as_rgb, cuimg_error *error);
