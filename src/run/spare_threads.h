/* Threads that stand in for those that sleep in the file system, so that the cores stay busy and
 * slow storage has more requests at a time. Where nothing sleeps, none is started. */
#pragma once

#include <stdatomic.h>

#include "core/pool.h"
#include "core/timing.h"

enum { MAX_SPARE_THREADS = 64 };

struct spare_threads {
    struct pool *pool;
    /* Works for as long as spare `index` is needed. It is called again after each rest, and once
     * more after spare_threads_end() has begun. */
    loop_body *work;
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t called;
    double asleep, updated; /* the recent mean of the threads in the file system, and its time */
    bool ending;
    atomic_int started;
    int numbered;
    pthread_t threads[MAX_SPARE_THREADS];
};

void spare_threads_init(struct spare_threads *spares, struct pool *pool, loop_body *work,
                        void *context);

/* Some thread has slept for so long. Starts or wakes the spares that are now needed, up to `most`.
 * Returns whether that started the first. */
bool spare_threads_note_wait(struct spare_threads *spares, double seconds, int64_t most);

bool spare_is_needed(struct spare_threads *spares, int64_t index);

/* Returns when they have all left. */
void spare_threads_end(struct spare_threads *spares);
