#pragma once

#include "ops/plan.h"

/* To the full range of `type`. Adds nothing for an image that has it already. */
bool plan_depth(struct plan *plan, enum sample_type type, cuimg_error *error);
