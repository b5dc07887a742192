/* The CPU's loop for the banded product. */
#pragma once

#include "ops/op.h"

/* Sets the scratch memory and the band height that the loop wants. */
void banded_cpu_prepare(struct op *op);
void banded_cpu(const struct op *op, const struct task *task, void *scratch);
