#include "plan/cache.h"

#include <pthread.h>
#include <sys/queue.h>

#include "core/memory.h"
#include "formats/bytes.h"

/* Room for the plans of a few thousand sizes of photograph. */
enum { CACHE_BYTES = 64 << 20, BUCKETS = 1021 };

struct cached_plan {
    struct plan plan;
    struct plan_request request;
    int holders; /* the cache is one of them while it lists the entry */
    bool listed;
    size_t bytes; /* counted once it is planned */
    LIST_ENTRY(cached_plan) in_bucket;
    TAILQ_ENTRY(cached_plan) in_use_order;
    /* Held while planning, so that threads wait for a large plan rather than each making it. */
    pthread_mutex_t planning;
    bool planned;
    uint8_t profile[]; /* the request's */
};

struct plan_cache {
    const struct chain *chain;
    bool is_random; /* then each item has a plan of its own, and none is listed */
    pthread_mutex_t lock;
    size_t bytes;
    TAILQ_HEAD(, cached_plan) by_use; /* the least recent first */
    LIST_HEAD(bucket, cached_plan) buckets[BUCKETS];
};

struct plan_cache *plan_cache_create(const struct chain *chain, cuimg_error *error) {
    struct plan_cache *cache = allocate(1, sizeof *cache, error);
    if (!cache)
        return NULL;
    *cache = (struct plan_cache){
        .chain = chain, .is_random = chain_is_random(chain), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&cache->by_use);
    return cache;
}

static void let_go(struct cached_plan *entry) {
    if (--entry->holders == 0) {
        plan_free(&entry->plan);
        free(entry);
    }
}

/* The cache's hold on the entry is left for the caller to end. */
static void unlist(struct plan_cache *cache, struct cached_plan *entry) {
    LIST_REMOVE(entry, in_bucket);
    TAILQ_REMOVE(&cache->by_use, entry, in_use_order);
    cache->bytes -= entry->bytes;
    entry->listed = false;
}

/* Drops the least recent plans until the rest fit, but never `kept`, however large it is. */
static void evict(struct plan_cache *cache, size_t room, const struct cached_plan *kept) {
    for (struct cached_plan *entry = TAILQ_FIRST(&cache->by_use), *next;
         entry && cache->bytes > room; entry = next) {
        next = TAILQ_NEXT(entry, in_use_order);
        if (entry != kept) {
            unlist(cache, entry);
            let_go(entry);
        }
    }
}

void plan_cache_destroy(struct plan_cache *cache) {
    if (cache)
        evict(cache, 0, NULL);
    free(cache);
}

static bool same_request(const struct plan_request *a, const struct plan_request *b) {
    return same_shape(a->in, b->in) && a->backend == b->backend && a->max_pixels == b->max_pixels &&
           a->orientation == b->orientation && a->no_orient == b->no_orient &&
           a->widen == b->widen && a->labels == b->labels && same_bytes(a->profile, b->profile);
}

static struct cached_plan *find_or_add(struct plan_cache *cache, const struct plan_request *request,
                                       cuimg_error *error) {
    struct bucket *bucket =
        &cache->buckets[(request->in.width * 331 + request->in.height) % BUCKETS];
    struct cached_plan *entry = LIST_FIRST(bucket);
    while (entry && !same_request(&entry->request, request))
        entry = LIST_NEXT(entry, in_bucket);
    if (entry) {
        TAILQ_REMOVE(&cache->by_use, entry, in_use_order);
    } else {
        entry = allocate(1, sizeof *entry + request->profile.size, error);
        if (!entry)
            return NULL;
        *entry = (struct cached_plan){.request = *request, .planning = PTHREAD_MUTEX_INITIALIZER};
        if (request->profile.size > 0)
            entry->request.profile.data =
                memcpy(entry->profile, request->profile.data, request->profile.size);
        if (cache->is_random)
            return entry;
        LIST_INSERT_HEAD(bucket, entry, in_bucket);
        entry->listed = true;
        entry->holders = 1;
    }
    TAILQ_INSERT_TAIL(&cache->by_use, entry, in_use_order);
    return entry;
}

static size_t bytes_of(const struct cached_plan *entry) {
    size_t bytes = sizeof *entry + entry->request.profile.size;
    for (int i = 0; i < entry->plan.count; i++) {
        const struct op *op = &entry->plan.ops[i];
        bytes += sizeof *op + op->params_size + (op->borrows_tables ? 0 : op->tables_size);
    }
    return bytes;
}

/* The caller holds entry->planning. A failure is not kept, since it may be for want of memory. */
static void make_plan(struct plan_cache *cache, struct cached_plan *entry, cuimg_error *error) {
    entry->planned = plan_chain(&entry->plan, cache->chain, &entry->request, error);
    pthread_mutex_lock(&cache->lock);
    if (entry->listed && entry->planned) {
        entry->bytes = bytes_of(entry);
        cache->bytes += entry->bytes;
        evict(cache, CACHE_BYTES, entry);
    } else if (entry->listed) {
        unlist(cache, entry);
        entry->holders--;
    }
    pthread_mutex_unlock(&cache->lock);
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
        make_plan(cache, entry, error);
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
