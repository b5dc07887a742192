#include "core/budget.h"

#include "core/resources.h"
#include "kernels/common/arithmetic.h"

/* Leaves room, within 2 GiB, for the names, the GPU's staging memory and the CUDA runtime. */
static const int64_t LEAST_BUDGET = INT64_C(1280) << 20;
/* So that a machine with very many cores can still use all of them on ordinary photographs. */
static const int64_t BUDGET_PER_THREAD = INT64_C(32) << 20;

uint64_t default_memory_budget(int threads) {
    return (uint64_t)min64(max64(LEAST_BUDGET, BUDGET_PER_THREAD * threads),
                           (int64_t)(memory_limit() / 2));
}

struct budget budget_create(struct pool *pool, uint64_t limit) {
    return (struct budget){.pool = pool, .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
}

struct request {
    struct budget *budget;
    uint64_t extra;
    bool grows;
};

/* With the lock held. */
static bool grant(const struct request *request) {
    struct budget *budget = request->budget;
    const bool fits = budget->claimed + request->extra <= budget->limit || budget->working == 0;
    if (!fits || (!request->grows && budget->growing > 0))
        return false;
    budget->claimed += request->extra;
    budget->working++;
    return true;
}

static bool grant_to_waiter(void *context) {
    const struct request *request = context;
    struct budget *budget = request->budget;
    pthread_mutex_lock(&budget->lock);
    const bool granted = grant(request);
    budget->waiting -= granted;
    budget->growing -= granted && request->grows;
    pthread_mutex_unlock(&budget->lock);
    return granted;
}

void budget_claim(struct budget *budget, uint64_t *claim, uint64_t bytes) {
    /* Any larger claim has the same effect, and sums of these cannot overflow. */
    bytes = bytes < budget->limit ? bytes : budget->limit;
    if (bytes <= *claim)
        return;
    struct request request = {budget, bytes - *claim, *claim > 0};
    *claim = bytes;
    pthread_mutex_lock(&budget->lock);
    budget->working -= request.grows;
    const bool granted = grant(&request);
    budget->waiting += !granted;
    budget->growing += !granted && request.grows;
    pthread_mutex_unlock(&budget->lock);
    if (!granted)
        pool_await(budget->pool, grant_to_waiter, &request);
}

void budget_release(struct budget *budget, uint64_t *claim) {
    if (*claim == 0)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->claimed -= *claim;
    budget->working--;
    const bool awaited = budget->waiting > 0;
    pthread_mutex_unlock(&budget->lock);
    *claim = 0;
    if (awaited)
        pool_notify(budget->pool);
}
