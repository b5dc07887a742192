#pragma once

#include "ops/op.h"

size_t smooth_scratch_size(void);
void smooth_cpu(const struct op *op, const struct task *task, void *scratch);
