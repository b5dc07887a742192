/* Runs a plan on the CPU. */
#pragma once

#include "core/rows.h"
#include "core/timing.h"
#include "ops/plan.h"

/* The result's rows, computed as they are read. The plan and the input must outlive them. */
struct row_source *cpu_rows(const struct plan *plan, struct row_source *input, struct pool *pool,
                            struct timing *timing, cuimg_error *error);
