#include "backend/resident.h"

enum {
    KEPT_PLANS = 16,
    MAX_GPUS = 64,
    STORE_BYTES = 256 << 20,
    /* A dense copy of the input, the workspace, and two results that take turns. */
    SPARE_BLOCKS = 4,
};

struct resident_plan {
    const struct plan *plan; /* held, so that no other comes to have its address */
    struct block *tables;
};

struct resident_plans {
    struct plan_cache *cache;
    pthread_mutex_t lock;
    struct resident_plan kept[KEPT_PLANS];
    int oldest;
    bool uses_store[MAX_GPUS]; /* under stores_lock */
};

static pthread_mutex_t stores_lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_store {
    struct store *store;
    int users;
} stores[MAX_GPUS];

struct resident_plans *resident_plans_create(struct plan_cache *cache, cuimg_error *error) {
    struct resident_plans *resident = allocate(1, sizeof *resident, error);
    if (resident)
        *resident = (struct resident_plans){.cache = cache, .lock = PTHREAD_MUTEX_INITIALIZER};
    return resident;
}

static void drop(const struct resident_plans *resident, struct resident_plan kept) {
    if (kept.plan)
        plan_cache_put_back(resident->cache, kept.plan);
    block_release(kept.tables);
}

static void leave_store(int gpu_index) {
    pthread_mutex_lock(&stores_lock);
    struct shared_store *shared = &stores[gpu_index];
    if (--shared->users == 0) {
        store_close(shared->store);
        shared->store = NULL;
    }
    pthread_mutex_unlock(&stores_lock);
}

void resident_plans_destroy(struct resident_plans *resident) {
    for (int i = 0; resident && i < KEPT_PLANS; i++)
        drop(resident, resident->kept[i]);
    for (int i = 0; resident && i < MAX_GPUS; i++)
        if (resident->uses_store[i])
            leave_store(i);
    free(resident);
}

struct store *resident_store(struct resident_plans *resident, int gpu_index, cuimg_error *error) {
    if (gpu_index < 0 || gpu_index >= MAX_GPUS) {
        error_set(error, CUIMG_ERROR_NO_DEVICE, "there is no GPU %d", gpu_index);
        return NULL;
    }
    const struct store_options options = {.on_gpu = true,
                                          .gpu_index = gpu_index,
                                          .capacity = STORE_BYTES,
                                          .spare_blocks = SPARE_BLOCKS};
    pthread_mutex_lock(&stores_lock);
    struct shared_store *shared = &stores[gpu_index];
    struct store *store = shared->store ? shared->store : store_create(&options, error);
    shared->store = store;
    shared->users += store && !resident->uses_store[gpu_index];
    resident->uses_store[gpu_index] = store != NULL;
    pthread_mutex_unlock(&stores_lock);
    return store;
}

static struct block *find_tables(struct resident_plans *resident, const struct store *store,
                                 const struct plan *plan) {
    struct block *tables = NULL;
    pthread_mutex_lock(&resident->lock);
    for (int i = 0; !tables && i < KEPT_PLANS; i++)
        if (resident->kept[i].plan == plan && resident->kept[i].tables->store == store)
            tables = block_share(resident->kept[i].tables);
    pthread_mutex_unlock(&resident->lock);
    return tables;
}

static struct resident_plan replace_oldest(struct resident_plans *resident,
                                           struct resident_plan newest) {
    pthread_mutex_lock(&resident->lock);
    const struct resident_plan replaced = resident->kept[resident->oldest];
    resident->kept[resident->oldest] = newest;
    resident->oldest = (resident->oldest + 1) % KEPT_PLANS;
    pthread_mutex_unlock(&resident->lock);
    return replaced;
}

static struct block *send_tables(struct store *store, const struct known_stream *stream,
                                 const struct plan *plan, cuimg_error *error) {
    struct block *tables = block_take(store, plan_tables_size(plan), stream, error);
    if (tables && gpu_send_tables(store_gpu(store), stream->handle, plan, tables->data, error) &&
        block_mark_filled(tables, stream, error))
        return tables;
    block_release(tables);
    return NULL;
}

bool resident_run(struct resident_plans *resident, struct store *store,
                  const struct known_stream *stream, struct plan_run run, cuimg_error *error) {
    const struct gpu *gpu = store_gpu(store);
    const size_t workspace_size = gpu_workspace_size(gpu, run.plan);
    struct block *tables = find_tables(resident, store, run.plan), *workspace = NULL;
    const bool sends = !tables && plan_tables_size(run.plan) > 0;
    if (sends)
        tables = send_tables(store, stream, run.plan, error);
    bool ok =
        (tables ? block_hand_to(tables, stream, error) : !sends) &&
        (workspace_size == 0 || (workspace = block_take(store, workspace_size, stream, error)));
    run.tables = tables ? tables->data : NULL;
    run.workspace = workspace ? workspace->data : NULL;
    ok = ok && gpu_run_plan(gpu, stream->handle, &run, error);
    block_release(workspace);
    const struct resident_plan used = {run.plan, tables};
    drop(resident, ok && sends ? replace_oldest(resident, used) : used);
    return ok;
}
