#include "core/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/memory.h"
#include "core/timing.h"
#include "kernels/common/arithmetic.h"

/* The loops over an image's bands follow each other within microseconds, and waking a sleeping
 * thread takes tens of them, so a thread looks out for this long before it sleeps. */
static const double WATCH_SECONDS = 100e-6;

struct loop {
    loop_body *body;
    void *context;
    int64_t count;
    atomic_int_fast64_t next_index;
    atomic_int helpers;
    int slots_taken;
    int depth; /* 1 more than that of the loop whose body began it */
    struct loop *next;
};

/* Idle helpers are invited one by one, and each starts on the index of its slot. So a short loop
 * makes no thread wait for the lock, and finds its share in the cache where the last loop left it.
 */
struct helper {
    _Alignas(CACHE_LINE) _Atomic(struct loop *) invitation; /* NULL while idle, or &busy */
    int slot;
    _Alignas(CACHE_LINE) struct pool *pool;
    pthread_t thread;
    struct helper *next_chosen;
};

static struct loop busy;
static _Thread_local int current_depth;

struct pool {
    _Atomic(struct loop *) short_handed; /* loops that helpers join as they become idle */
    atomic_int postings;                 /* to that list */
    atomic_int sleeping_callers;
    atomic_bool stopping;
    int threads;
    bool (*interrupted)(void *user);
    void *user;

    _Alignas(CACHE_LINE) pthread_mutex_t lock; /* is held to change the list, or an idle helper */
    pthread_cond_t loop_posted, helper_left;
    atomic_int started;
    struct helper helpers[];
};

static void run_loop(struct loop *loop, int64_t index, int slot) {
    const int outer_depth = current_depth;
    current_depth = loop->depth;
    for (; index < loop->count; index = atomic_fetch_add(&loop->next_index, 1))
        loop->body(loop->context, index, slot);
    current_depth = outer_depth;
}

/* `invitation` is a helper's, or NULL. */
static bool is_called(const struct pool *pool, _Atomic(struct loop *) const *invitation,
                      int seen_postings) {
    return (invitation && *invitation) || pool->postings != seen_postings;
}

static void await_call(struct pool *pool, _Atomic(struct loop *) const *invitation,
                       int seen_postings) {
    for (const double deadline = clock_seconds() + WATCH_SECONDS; clock_seconds() < deadline;) {
        if (is_called(pool, invitation, seen_postings))
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    while (!is_called(pool, invitation, seen_postings))
        pthread_cond_wait(&pool->loop_posted, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static struct loop *accept_invitation(struct helper *helper) {
    struct loop *loop = helper->invitation;
    return loop && atomic_compare_exchange_strong(&helper->invitation, &loop, &busy) ? loop : NULL;
}

/* With the lock held. */
static struct loop *join_listed(struct pool *pool, int *slot) {
    struct loop *loop = pool->short_handed;
    while (loop && (loop->next_index >= loop->count || loop->depth <= current_depth ||
                    loop->slots_taken >= min64(loop->count, pool->threads)))
        loop = loop->next;
    if (loop) {
        *slot = loop->slots_taken++;
        loop->helpers++;
    }
    return loop;
}

static struct loop *join_late(struct helper *helper) {
    struct pool *pool = helper->pool;
    if (!pool->short_handed)
        return NULL;
    pthread_mutex_lock(&pool->lock);
    struct loop *loop = helper->invitation ? NULL : join_listed(pool, &helper->slot);
    if (loop)
        helper->invitation = &busy;
    pthread_mutex_unlock(&pool->lock);
    return loop;
}

static void leave(struct pool *pool, struct loop *loop) {
    if (--loop->helpers == 0 && pool->sleeping_callers > 0) {
        pthread_mutex_lock(&pool->lock);
        pthread_cond_broadcast(&pool->helper_left);
        pthread_mutex_unlock(&pool->lock);
    }
}

static void *help(void *argument) {
    struct helper *helper = argument;
    for (;;) {
        const int seen_postings = helper->pool->postings;
        if (helper->pool->stopping)
            return NULL;
        struct loop *invited = accept_invitation(helper);
        struct loop *loop = invited ? invited : join_late(helper);
        if (loop) {
            run_loop(loop, invited ? helper->slot : loop->next_index++, helper->slot);
            /* It is idle before the loop ends, or the next one would pass it over. */
            helper->invitation = NULL;
            leave(helper->pool, loop);
        } else {
            await_call(helper->pool, &helper->invitation, seen_postings);
        }
    }
}

struct pool *pool_create(int threads, cuimg_error *error) {
    struct pool *pool = allocate(1, sizeof *pool + (size_t)threads * sizeof(struct helper), error);
    if (pool)
        *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .loop_posted = PTHREAD_COND_INITIALIZER,
                              .helper_left = PTHREAD_COND_INITIALIZER,
                              .threads = threads};
    return pool;
}

void pool_destroy(struct pool *pool) {
    if (!pool)
        return;
    pool->stopping = true;
    pool_notify(pool);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    free(pool);
}

int pool_threads(const struct pool *pool) {
    return pool ? pool->threads : 1;
}

void pool_set_interruption(struct pool *pool, bool (*interrupted)(void *user), void *user) {
    pool->interrupted = interrupted;
    pool->user = user;
}

bool pool_check_interruption(const struct pool *pool, cuimg_error *error) {
    return !pool || !pool->interrupted || !pool->interrupted(pool->user) ||
           fail(error, CUIMG_ERROR_CANCELLED, "interrupted");
}

/* A thread that the system refuses only makes the loop slower. */
static bool start_helper(struct pool *pool) {
    if (pool->started == pool->threads - 1)
        return false;
    struct helper *helper = &pool->helpers[pool->started];
    *helper = (struct helper){.pool = pool};
    if (pthread_create(&helper->thread, NULL, help, helper) != 0)
        return false;
    pool->started++;
    return true;
}

/* Returns whether the loop could use more helpers, and so has been listed. */
static bool invite_helpers(struct pool *pool, struct loop *loop) {
    const int64_t wanted = min64(loop->count, pool->threads);
    struct helper *chosen = NULL;
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; loop->slots_taken < wanted && (i < pool->started || start_helper(pool)); i++) {
        if (!pool->helpers[i].invitation) {
            pool->helpers[i].next_chosen = chosen;
            chosen = &pool->helpers[i];
            loop->slots_taken++;
        }
    }
    loop->next_index = loop->slots_taken;
    loop->helpers = loop->slots_taken - 1;
    for (int slot = loop->slots_taken; chosen; chosen = chosen->next_chosen) {
        chosen->slot = --slot;
        atomic_store_explicit(&chosen->invitation, loop, memory_order_release);
    }
    const bool listed = loop->slots_taken < wanted;
    if (listed) {
        loop->next = pool->short_handed;
        pool->short_handed = loop;
        pool->postings++;
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->loop_posted);
    return listed;
}

static void unlist(struct pool *pool, const struct loop *loop) {
    pthread_mutex_lock(&pool->lock);
    struct loop *before = pool->short_handed;
    if (before == loop) {
        pool->short_handed = loop->next;
    } else {
        while (before->next != loop)
            before = before->next;
        before->next = loop->next;
    }
    pthread_mutex_unlock(&pool->lock);
}

/* Doing a sleeper's share is quicker than waiting for it to wake. */
static void stand_in_for_absent(struct pool *pool, struct loop *loop) {
    for (int i = 0; loop->helpers > 0 && i < pool->started; i++) {
        struct helper *helper = &pool->helpers[i];
        struct loop *expected = loop;
        if (helper->invitation != loop)
            continue;
        pthread_mutex_lock(&pool->lock);
        const int index =
            atomic_compare_exchange_strong(&helper->invitation, &expected, NULL) ? helper->slot : 0;
        pthread_mutex_unlock(&pool->lock);
        if (index > 0) {
            run_loop(loop, index, 0);
            loop->helpers--;
        }
    }
}

static void await_helpers(struct pool *pool, const struct loop *loop) {
    for (const double deadline = clock_seconds() + WATCH_SECONDS; clock_seconds() < deadline;) {
        if (loop->helpers == 0)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleeping_callers++;
    while (loop->helpers > 0)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pool->sleeping_callers--;
    pthread_mutex_unlock(&pool->lock);
}

void pool_for(struct pool *pool, int64_t count, loop_body *body, void *context) {
    struct loop loop = {.body = body,
                        .context = context,
                        .count = count,
                        .next_index = 1,
                        .slots_taken = 1,
                        .depth = current_depth + 1};
    if (pool_threads(pool) == 1 || count <= 1) {
        run_loop(&loop, 0, 0);
        return;
    }
    const bool listed = invite_helpers(pool, &loop);
    run_loop(&loop, 0, 0);
    if (listed)
        unlist(pool, &loop);
    stand_in_for_absent(pool, &loop);
    await_helpers(pool, &loop);
}

void pool_await(struct pool *pool, bool (*ready)(void *context), void *context) {
    for (int seen_postings = pool->postings; !ready(context); seen_postings = pool->postings) {
        int slot;
        pthread_mutex_lock(&pool->lock);
        struct loop *loop = join_listed(pool, &slot);
        pthread_mutex_unlock(&pool->lock);
        if (loop) {
            run_loop(loop, loop->next_index++, slot);
            leave(pool, loop);
        } else {
            await_call(pool, NULL, seen_postings);
        }
    }
}

void pool_notify(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->postings++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->loop_posted);
}
