#include <pthread.h>
#include <string.h>

#include "api/context.h"
#include "core/memory.h"

/* How far the threads may get ahead of a slow item. */
enum { RESULTS_PER_THREAD = 8 };

struct cuimg_claim {
    struct budget *budget;
    uint64_t bytes;
};

struct ring {
    const cuimg_loop *loop;
    struct budget *budget;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    int64_t size, reported;
    uint8_t *results;
    bool *ready;
};

static void *result_of(const struct ring *ring, int64_t index) {
    return ring->results + (size_t)(index % ring->size) * ring->loop->result_size;
}

/* Clearing the first flag keeps other threads out while the lock is open. */
static void report_ready(struct ring *ring) {
    while (ring->ready[ring->reported % ring->size]) {
        const int64_t index = ring->reported;
        ring->ready[index % ring->size] = false;
        pthread_mutex_unlock(&ring->lock);
        if (ring->loop->report)
            ring->loop->report(ring->loop->user, index, result_of(ring, index));
        pthread_mutex_lock(&ring->lock);
        ring->reported++;
        pthread_cond_broadcast(&ring->advanced);
    }
}

static void run_item(void *context, int64_t index, int slot) {
    struct ring *ring = context;
    const cuimg_loop *loop = ring->loop;
    pthread_mutex_lock(&ring->lock);
    while (index >= ring->reported + ring->size)
        pthread_cond_wait(&ring->advanced, &ring->lock);
    pthread_mutex_unlock(&ring->lock);

    cuimg_claim claim = {.budget = ring->budget};
    loop->work(loop->user, index, memset(result_of(ring, index), 0, loop->result_size), &claim);
    budget_release(claim.budget, &claim.bytes);

    pthread_mutex_lock(&ring->lock);
    ring->ready[index % ring->size] = true;
    report_ready(ring);
    pthread_mutex_unlock(&ring->lock);
}

void cuimg_claim_memory(cuimg_claim *claim, uint64_t bytes) {
    if (claim->budget)
        budget_claim(claim->budget, &claim->bytes, bytes);
}

bool cuimg_for_each(cuimg_context *context, const cuimg_loop *loop, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct pool *pool = context_pool(context);
    struct ring ring = {.loop = loop,
                        .budget = context_budget(context),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .advanced = PTHREAD_COND_INITIALIZER,
                        .size = (int64_t)pool_threads(pool) * RESULTS_PER_THREAD};
    ring.results = allocate((size_t)ring.size, loop->result_size, error);
    ring.ready = allocate_zeroed((size_t)ring.size, sizeof *ring.ready, error);
    const bool ok = ring.results && ring.ready;
    if (ok)
        pool_for(pool, loop->count, run_item, &ring);
    free(ring.results);
    free(ring.ready);
    return ok;
}
