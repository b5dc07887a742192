#pragma once

#include "ops/plan.h"

extern const struct op_kind gray_op;

/* Adds nothing for an image that is gray already. */
bool plan_gray(struct plan *plan, cuimg_error *error);
