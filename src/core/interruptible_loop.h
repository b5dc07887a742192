/* A parallel loop that the pool's owner can end early. */
#pragma once

#include "core/pool.h"

/* As pool_for(), with a check for interruption before each index. Once any thread has been told of
 * one, the indices that are left are passed over, and the call fails. */
bool pool_for_interruptible(struct pool *pool, int64_t count, loop_body *body, void *context,
                            cuimg_error *error);
