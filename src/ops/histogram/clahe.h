#pragma once

#include "kernels/ops/histogram/clahe.h"
#include "ops/plan.h"

enum { MAX_CLAHE_TILES = 64 }; /* along a side */

/* For integer samples whose white is the type's own. */
bool plan_clahe(struct plan *plan, struct clahe_params params, cuimg_error *error);
