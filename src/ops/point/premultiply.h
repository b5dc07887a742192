#pragma once

#include "ops/plan.h"

/* Multiply 8-bit or float colour by alpha, and divide it again. Nothing without alpha. */
bool plan_premultiply(struct plan *plan, cuimg_error *error);
bool plan_unpremultiply(struct plan *plan, cuimg_error *error);
