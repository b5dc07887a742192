#pragma once

#include "ops/plan.h"

/* To the full range of `type`. Adds nothing for an image that has it already. */
bool plan_depth(struct plan *plan, enum sample_type type, cuimg_error *error);

/* For a step that is defined on counts. Floats become 16 bits if the step before has stretched them
 * to 0 to 1, and are refused otherwise, since that would clip them. */
bool plan_counts(struct plan *plan, cuimg_error *error);
