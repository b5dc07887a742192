#pragma once

#include "ops/plan.h"

/* Takes colour samples from `low` to `high`, which is more, to black and white, and raises them to
 * 1 / gamma. Keeps alpha. */
bool plan_levels(struct plan *plan, double low, double high, double gamma, cuimg_error *error);
