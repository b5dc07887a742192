/* A parallel loop for bodies that take about as long as a system call. */
#pragma once

#include "core/pool.h"

/* As pool_for(), but hands the indices out in blocks, so a short loop starts no thread. */
void pool_for_chunked(struct pool *pool, int64_t count, void (*body)(void *context, int64_t index),
                      void *context);
