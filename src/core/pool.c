#include "core/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/memory.h"
#include "core/timing.h"
#include "kernels/shared/arithmetic.h"

/* The loops over an image's bands follow each other within microseconds, and waking a sleeping
 * thread takes tens of them, so a thread looks out for this long before it sleeps. */
static const double WATCH_SECONDS = 100e-6;

struct loop {
    loop_body *body;
    void *context;
    int64_t count;
    atomic_int_fast64_t next_index;
    int slots_taken;
    atomic_int helpers;
    struct loop *next;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t loop_posted, helper_left;
    struct loop *loops;
    atomic_int postings;
    bool stopping;
    int threads, started;
    pthread_t helpers[];
};

static void run_loop(struct loop *loop, int slot) {
    for (int64_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->body(loop->context, index, slot);
}

/* Returns, with the lock held as on entry, once `value` is no longer `seen`. */
static void await_change(struct pool *pool, atomic_int *value, int seen, pthread_cond_t *changed) {
    pthread_mutex_unlock(&pool->lock);
    const double deadline = clock_seconds() + WATCH_SECONDS;
    while (atomic_load(value) == seen && clock_seconds() < deadline)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(value) == seen)
        pthread_cond_wait(changed, &pool->lock);
}

static struct loop *loop_needing_help(const struct pool *pool) {
    struct loop *loop = pool->loops;
    while (loop &&
           (atomic_load(&loop->next_index) >= loop->count || loop->slots_taken >= loop->count))
        loop = loop->next;
    return loop;
}

static void *help(void *argument) {
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct loop *loop = loop_needing_help(pool);
        if (!loop) {
            await_change(pool, &pool->postings, atomic_load(&pool->postings), &pool->loop_posted);
            continue;
        }
        const int slot = loop->slots_taken++;
        atomic_fetch_add(&loop->helpers, 1);
        pthread_mutex_unlock(&pool->lock);
        run_loop(loop, slot);
        pthread_mutex_lock(&pool->lock);
        if (atomic_fetch_sub(&loop->helpers, 1) == 1)
            pthread_cond_broadcast(&pool->helper_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_create(int threads, cuimg_error *error) {
    struct pool *pool = allocate(1, sizeof *pool + (size_t)threads * sizeof(pthread_t), error);
    if (pool)
        *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .loop_posted = PTHREAD_COND_INITIALIZER,
                              .helper_left = PTHREAD_COND_INITIALIZER,
                              .threads = threads};
    return pool;
}

static void announce(struct pool *pool) {
    atomic_fetch_add(&pool->postings, 1);
    pthread_cond_broadcast(&pool->loop_posted);
}

void pool_destroy(struct pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    announce(pool);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i], NULL);
    free(pool);
}

int pool_threads(const struct pool *pool) {
    return pool ? pool->threads : 1;
}

/* A thread that the system refuses only makes the loop slower. */
static void start_helpers(struct pool *pool) {
    int64_t wanted = 0;
    for (const struct loop *loop = pool->loops; loop; loop = loop->next)
        wanted += loop->count - 1;
    while (pool->started < min64(wanted, pool->threads - 1) &&
           pthread_create(&pool->helpers[pool->started], NULL, help, pool) == 0)
        pool->started++;
}

static void withdraw(struct pool *pool, struct loop *loop) {
    struct loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    for (int helpers; (helpers = atomic_load(&loop->helpers)) > 0;)
        await_change(pool, &loop->helpers, helpers, &pool->helper_left);
}

void pool_for(struct pool *pool, int64_t count, loop_body *body, void *context) {
    struct loop loop = {.body = body, .context = context, .count = count, .slots_taken = 1};
    if (pool_threads(pool) == 1 || count <= 1) {
        run_loop(&loop, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    loop.next = pool->loops;
    pool->loops = &loop;
    start_helpers(pool);
    announce(pool);
    pthread_mutex_unlock(&pool->lock);

    run_loop(&loop, 0);

    pthread_mutex_lock(&pool->lock);
    withdraw(pool, &loop);
    pthread_mutex_unlock(&pool->lock);
}
