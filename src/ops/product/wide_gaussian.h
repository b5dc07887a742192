#pragma once

#include "kernels/ops/product/wide_gaussian.h"
#include "ops/plan.h"

/* Appends a pass, whose tables the caller is to fill in. */
struct op *plan_wide_pass(struct plan *plan, const struct wide_gaussian *filter, bool vertical,
                          cuimg_error *error);
