/* A pool of threads for parallel loops. Everywhere, a NULL pool means the calling thread alone. */
#pragma once

#include <stdint.h>

#include "core/error.h"

struct pool;

/* `threads` counts the caller. The others start when a loop first has work for them. */
struct pool *pool_create(int threads, cuimg_error *error);
void pool_destroy(struct pool *pool);
int pool_threads(const struct pool *pool);

/* Lets the pool's owner end long work on it, which checks between bands. Set it before any loop. */
void pool_set_interruption(struct pool *pool, bool (*interrupted)(void *user), void *user);
bool pool_check_interruption(const struct pool *pool, cuimg_error *error);

/* `slot` is below both pool_threads() and the loop's count, and no two calls of one loop have the
 * same slot at once, so it can index scratch memory. */
typedef void loop_body(void *context, int64_t index, int slot);

/* Calls `body` for each index below `count`, roughly in ascending order, and returns when all are
 * done. Loops may nest, and several threads may run loops at once: the caller always runs index 0
 * itself, and threads that are idle join it. A body may wait for an earlier index, but never for a
 * later one. */
void pool_for(struct pool *pool, int64_t count, loop_body *body, void *context);

/* Waits until `ready`, and meanwhile helps with loops that are nested deeper than the caller is.
 * Whoever changes what `ready` looks at calls pool_notify() afterwards. The pool is not NULL. */
void pool_await(struct pool *pool, bool (*ready)(void *context), void *context);
void pool_notify(struct pool *pool);
