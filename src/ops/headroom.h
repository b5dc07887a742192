/* An overflow shows in a result of floats, but in integers it would pass for black or white. */
#pragma once

#include "core/rows.h"
#include "ops/plan.h"

/* If the plan sums its input's floats and then makes integers of them, this replaces *input by a
 * source that owns it, and refuses samples so large that the sums could overflow. */
bool guard_headroom(const struct plan *plan, struct row_source **input, cuimg_error *error);
