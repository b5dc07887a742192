/* Works on many items at once, and reports on them one at a time, in their order. */
#pragma once

#include "core/pool.h"

struct ordered_loop {
    int64_t count;
    size_t result_size;
    void *context;
    /* Fills in a result that starts as zeros. Called from several threads at once. */
    void (*work)(void *context, int64_t index, void *result);
    /* Called as soon as all earlier items have been reported, and never twice at once. */
    void (*report)(void *context, int64_t index, void *result);
};

bool run_in_order(struct pool *pool, const struct ordered_loop *loop, cuimg_error *error);
