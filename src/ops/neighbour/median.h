/* The CPU's medians. */
#pragma once

#include "ops/op.h"

void median_8_bit(const struct op *op, const struct task *task, void *scratch);
void median_16_bit(const struct op *op, const struct task *task, void *scratch);
void median_float(const struct op *op, const struct task *task, void *scratch);
