#include "core/chunked_loop.h"

#include "kernels/common/arithmetic.h"

enum { CHUNK_SIZE = 128 };

struct chunks {
    int64_t count;
    void (*body)(void *context, int64_t index);
    void *context;
};

static void run_chunk(void *context, int64_t chunk, int slot) {
    const struct chunks *chunks = context;
    const int64_t end = min64((chunk + 1) * CHUNK_SIZE, chunks->count);
    for (int64_t index = chunk * CHUNK_SIZE; index < end; index++)
        chunks->body(chunks->context, index);
}

void pool_for_chunked(struct pool *pool, int64_t count, void (*body)(void *context, int64_t index),
                      void *context) {
    struct chunks chunks = {count, body, context};
    pool_for(pool, ceil_div(count, CHUNK_SIZE), run_chunk, &chunks);
}
