#include "core/chunked_loop.h"

#include "kernels/common/arithmetic.h"

enum { BLOCK_SIZE = 128 };

struct blocks {
    int64_t count;
    void (*body)(void *context, int64_t index);
    void *context;
};

static void run_block(void *context, int64_t block, int slot) {
    const struct blocks *blocks = context;
    const int64_t end = min64((block + 1) * BLOCK_SIZE, blocks->count);
    for (int64_t index = block * BLOCK_SIZE; index < end; index++)
        blocks->body(blocks->context, index);
}

void pool_for_chunked(struct pool *pool, int64_t count, void (*body)(void *context, int64_t index),
                      void *context) {
    struct blocks blocks = {count, body, context};
    pool_for(pool, ceil_div(count, BLOCK_SIZE), run_block, &blocks);
}
