#pragma once

#include "ops/plan.h"

bool plan_invert(struct plan *plan, cuimg_error *error);
bool plan_spectrum(struct plan *plan, cuimg_error *error);
