/* The host memory that the files in progress share. A thread whose file does not fit waits, and
 * meanwhile helps with the others' files. One that needs more than all of it gets its turn alone.
 */
#pragma once

#include <pthread.h>

#include "core/pool.h"

struct budget {
    struct pool *pool;
    uint64_t limit;
    pthread_mutex_t lock;
    uint64_t claimed;
    int working; /* holders of a claim that are not waiting for more */
    int growing; /* those that are; they go before any new claim */
    int waiting; /* with or without a claim */
};

/* 1.25 GiB or 32 MiB a thread, whichever is more, and at most half of what the process may use. */
uint64_t default_memory_budget(int threads);

struct budget budget_create(struct pool *pool, uint64_t limit);

/* Makes `*claim`, which starts as 0, at least `bytes`. A thread holds one claim at a time. */
void budget_claim(struct budget *budget, uint64_t *claim, uint64_t bytes);
/* Sets `*claim` back to 0. */
void budget_release(struct budget *budget, uint64_t *claim);
