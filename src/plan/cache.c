#include "plan/cache.h"

#include <pthread.h>

#include "core/memory.h"

enum { CACHED_PLANS = 8 };

struct cached_plan {
    struct plan plan;
    struct plan_request request;
    int holders; /* the cache is one of them while it lists the entry */
    /* Held while planning, so that threads wait for a large plan rather than each making it. */
    pthread_mutex_t planning;
    bool planned;
};

struct plan_cache {
    const struct chain *chain;
    pthread_mutex_t lock;
    struct cached_plan *entries[CACHED_PLANS];
    int oldest;
};

struct plan_cache *plan_cache_create(const struct chain *chain, cuimg_error *error) {
    struct plan_cache *cache = allocate(1, sizeof *cache, error);
    if (cache)
        *cache = (struct plan_cache){.chain = chain, .lock = PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

static void let_go(struct cached_plan *entry) {
    if (entry && --entry->holders == 0) {
        plan_free(&entry->plan);
        free(entry);
    }
}

void plan_cache_destroy(struct plan_cache *cache) {
    for (int i = 0; cache && i < CACHED_PLANS; i++)
        let_go(cache->entries[i]);
    free(cache);
}

static bool same_request(const struct plan_request *a, const struct plan_request *b) {
    return same_shape(a->in, b->in) && a->backend == b->backend && a->max_pixels == b->max_pixels &&
           a->orientation == b->orientation && a->widen == b->widen;
}

static struct cached_plan *find_or_add(struct plan_cache *cache, const struct plan_request *request,
                                       cuimg_error *error) {
    for (int i = 0; i < CACHED_PLANS; i++)
        if (cache->entries[i] && same_request(&cache->entries[i]->request, request))
            return cache->entries[i];
    struct cached_plan *entry = allocate(1, sizeof *entry, error);
    if (!entry)
        return NULL;
    *entry = (struct cached_plan){
        .request = *request, .holders = 1, .planning = PTHREAD_MUTEX_INITIALIZER};
    let_go(cache->entries[cache->oldest]);
    cache->entries[cache->oldest] = entry;
    cache->oldest = (cache->oldest + 1) % CACHED_PLANS;
    return entry;
}

const struct plan *plan_cache_take(struct plan_cache *cache, const struct plan_request *request,
                                   cuimg_error *error) {
    pthread_mutex_lock(&cache->lock);
    struct cached_plan *entry = find_or_add(cache, request, error);
    if (entry)
        entry->holders++;
    pthread_mutex_unlock(&cache->lock);
    if (!entry)
        return NULL;

    pthread_mutex_lock(&entry->planning);
    if (!entry->planned)
        entry->planned = plan_chain(&entry->plan, cache->chain, request, error);
    const bool planned = entry->planned;
    pthread_mutex_unlock(&entry->planning);
    if (planned)
        return &entry->plan;
    plan_cache_put_back(cache, &entry->plan);
    return NULL;
}

void plan_cache_put_back(struct plan_cache *cache, const struct plan *plan) {
    pthread_mutex_lock(&cache->lock);
    let_go((struct cached_plan *)plan);
    pthread_mutex_unlock(&cache->lock);
}
