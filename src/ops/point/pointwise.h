/* The CPU's skeleton for operations that make each pixel from the one at the same place. */
#pragma once

#include "core/vectorise.h"
#include "kernels/common/samples.h"
#include "ops/plan.h"

/* Appends an operation that changes at most the layout, with a copy of its params. */
struct op *plan_pointwise(struct plan *plan, const struct op_kind *kind, struct layout out,
                          const void *params, size_t params_size, cuimg_error *error);

/* Makes `count` samples, or pixels where the channels change. */
typedef void run_map(const struct op *op, const void *context, uint8_t *restrict to,
                     const uint8_t *restrict from, int64_t count);

/* The body of cpu(). */
void map_band(run_map *map, const struct op *op, const struct task *task, const void *context);
