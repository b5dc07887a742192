#include "run/spare_threads.h"

#include "core/deadline.h"
#include "kernels/common/arithmetic.h"

/* Over which waits are averaged: several of a network's round trips, and little of a batch. */
static const double MEMORY_SECONDS = 0.025;
/* A longer wait is rather a stall, which says nothing of the next files. */
static const double LONGEST_WAIT_SECONDS = 0.2;
static const double REST_SECONDS = 0.05;

void spare_threads_init(struct spare_threads *spares, struct pool *pool, loop_body *work,
                        void *context) {
    *spares = (struct spare_threads){.pool = pool,
                                     .work = work,
                                     .context = context,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .called = PTHREAD_COND_INITIALIZER};
}

/* With the lock held. */
static double threads_asleep(struct spare_threads *spares) {
    const double now = clock_seconds();
    spares->asleep *= exp((spares->updated - now) / MEMORY_SECONDS);
    spares->updated = now;
    return spares->asleep;
}

static void serve(void *context, int64_t unused, int slot) {
    struct spare_threads *spares = context;
    pthread_mutex_lock(&spares->lock);
    const int index = spares->numbered++;
    for (bool is_last_turn = false; !is_last_turn;) {
        is_last_turn = spares->ending;
        pthread_mutex_unlock(&spares->lock);
        spares->work(spares->context, index, 0);
        pthread_mutex_lock(&spares->lock);
        const struct timespec deadline = deadline_after(REST_SECONDS);
        if (!spares->ending)
            pthread_cond_clockwait(&spares->called, &spares->lock, CLOCK_MONOTONIC, &deadline);
    }
    pthread_mutex_unlock(&spares->lock);
}

/* As a loop's body, it helps with no more loops than the threads for which it stands in. */
static void *start_serving(void *context) {
    pool_for(((struct spare_threads *)context)->pool, 1, serve, context);
    return NULL;
}

bool spare_threads_note_wait(struct spare_threads *spares, double seconds, int64_t most) {
    pthread_mutex_lock(&spares->lock);
    const int64_t before = (int64_t)threads_asleep(spares);
    spares->asleep += fmin(seconds, LONGEST_WAIT_SECONDS) / MEMORY_SECONDS;
    const int64_t needed = min64((int64_t)spares->asleep, min64(most, MAX_SPARE_THREADS));
    const bool had_none = spares->started == 0;
    if (needed > before && before < spares->started)
        pthread_cond_broadcast(&spares->called);
    while (!spares->ending && spares->started < needed &&
           pthread_create(&spares->threads[spares->started], NULL, start_serving, spares) == 0)
        spares->started++;
    const bool started_first = had_none && spares->started > 0;
    pthread_mutex_unlock(&spares->lock);
    return started_first;
}

bool spare_is_needed(struct spare_threads *spares, int64_t index) {
    pthread_mutex_lock(&spares->lock);
    const bool needed = index < (int64_t)threads_asleep(spares);
    pthread_mutex_unlock(&spares->lock);
    return needed;
}

void spare_threads_end(struct spare_threads *spares) {
    pthread_mutex_lock(&spares->lock);
    spares->ending = true;
    pthread_cond_broadcast(&spares->called);
    pthread_mutex_unlock(&spares->lock);
    for (int i = 0; i < spares->started; i++)
        pthread_join(spares->threads[i], NULL);
}
