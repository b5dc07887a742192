#include "core/interruptible_loop.h"

#include <stdatomic.h>

struct interruptible_loop {
    const struct pool *pool;
    loop_body *body;
    void *context;
    atomic_bool interrupted;
    cuimg_error *error;
};

static void run_unless_interrupted(void *context, int64_t index, int slot) {
    struct interruptible_loop *loop = context;
    if (loop->interrupted)
        return;
    cuimg_error error;
    if (pool_check_interruption(loop->pool, &error))
        loop->body(loop->context, index, slot);
    else if (!atomic_exchange(&loop->interrupted, true))
        *loop->error = error;
}

bool pool_for_interruptible(struct pool *pool, int64_t count, loop_body *body, void *context,
                            cuimg_error *error) {
    struct interruptible_loop loop = {pool, body, context, .error = error};
    pool_for(pool, count, run_unless_interrupted, &loop);
    return !loop.interrupted;
}
