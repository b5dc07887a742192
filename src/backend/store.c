#include "backend/store.h"

/* With fewer blocks behind fences, it is better to allocate than to wait. */
enum { BLOCKS_WORTH_WAITING_FOR = 2 };

TAILQ_HEAD(block_list, block);

struct store {
    struct store_options options;
    struct gpu *gpu;

    pthread_mutex_t lock;
    struct block_list idle; /* in the order in which they came back */
    int64_t idle_count;
    int64_t holders; /* the blocks in use, and the owner until it closes the store */
    uint64_t bytes;
};

struct store *store_create(const struct store_options *options, cuimg_error *error) {
    struct store *store = allocate(1, sizeof *store, error);
    if (!store)
        return NULL;
    *store = (struct store){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    TAILQ_INIT(&store->idle);
    if (!options->on_gpu ||
        (store->gpu = gpu_open(&(struct gpu_options){.index = options->gpu_index}, error)))
        return store;
    free(store);
    return NULL;
}

void store_set_capacity(struct store *store, uint64_t capacity) {
    pthread_mutex_lock(&store->lock);
    store->options.capacity = capacity;
    pthread_mutex_unlock(&store->lock);
}

const struct gpu *store_gpu(const struct store *store) {
    return store ? store->gpu : NULL;
}

static struct block *create_block(struct store *store, size_t size, cuimg_error *error) {
    const struct gpu *gpu = store_gpu(store);
    struct block *block = allocate_zeroed(1, sizeof *block, error);
    if (!block)
        return NULL;
    block->data = gpu ? gpu_allocate(gpu, size, error) : allocate(size, 1, error);
    block->size = size;
    block->store = store;
    if (block->data)
        return block;
    free(block);
    return NULL;
}

static void destroy_block(struct block *block) {
    const struct gpu *gpu = store_gpu(block->store);
    if (gpu)
        gpu_free(gpu, block->data, block->event);
    else
        free(block->data);
    free(block);
}

static void unlist(struct store *store, struct block *block) {
    TAILQ_REMOVE(&store->idle, block, idle);
    store->idle_count--;
}

/* Frees what is too much, outside the lock; and the store, if nothing holds it. */
static void trim_and_unlock(struct store *store, int holders_leaving) {
    while (store->idle_count > store->options.spare_blocks &&
           store->bytes > store->options.capacity) {
        struct block *oldest = TAILQ_FIRST(&store->idle);
        unlist(store, oldest);
        store->bytes -= oldest->size;
        pthread_mutex_unlock(&store->lock);
        destroy_block(oldest);
        pthread_mutex_lock(&store->lock);
    }
    const bool is_last = (store->holders -= holders_leaving) == 0;
    pthread_mutex_unlock(&store->lock);
    if (is_last) {
        gpu_close(store->gpu);
        free(store);
    }
}

void store_close(struct store *store) {
    if (!store)
        return;
    pthread_mutex_lock(&store->lock);
    store->options.capacity = 0;
    store->options.spare_blocks = 0;
    trim_and_unlock(store, 1);
}

/* Of a block that has come back. */
static bool fence(struct block *block, cuimg_error *error) {
    if (block->users != USED_BY_HOST && !block->marked)
        block->marked = gpu_mark_all_streams(block->store->gpu, &block->event, error);
    return block->users == USED_BY_HOST || block->marked;
}

bool store_fence(struct store *store, cuimg_error *error) {
    bool ok = true;
    pthread_mutex_lock(&store->lock);
    for (struct block *block = TAILQ_FIRST(&store->idle); ok && block;
         block = TAILQ_NEXT(block, idle))
        ok = fence(block, error);
    pthread_mutex_unlock(&store->lock);
    return ok;
}

static bool is_only_on(const struct block *block, const struct known_stream *stream) {
    return block->users == USED_BY_ONE_STREAM && block->stream_id == stream->id;
}

static bool is_free_for(const struct block *block, const struct known_stream *stream) {
    return block->users == USED_BY_HOST || is_only_on(block, stream) ||
           (block->marked && gpu_has_passed(block->store->gpu, block->event));
}

/* Leaves `*found` NULL where a new block is called for. */
static bool find_idle(struct store *store, size_t size, const struct known_stream *stream,
                      struct block **found, cuimg_error *error) {
    const bool on_request = store->options.fences_on_request;
    struct block *oldest = NULL;
    int fitting = 0;
    for (struct block *block = TAILQ_FIRST(&store->idle); block; block = TAILQ_NEXT(block, idle)) {
        if (block->size < size || (block->size > size + size / 8 && !store->options.any_size))
            continue;
        if (is_free_for(block, stream)) {
            *found = block;
            return true;
        }
        if (!on_request && !fence(block, error))
            return false;
        oldest = !oldest && block->marked ? block : oldest;
        fitting++;
    }
    if (!oldest || (!on_request && fitting < BLOCKS_WORTH_WAITING_FOR))
        return true;
    *found = oldest;
    return gpu_queue_after(store->gpu, stream->handle, oldest->event, error);
}

static struct block *take_from(struct store *store, size_t size, const struct known_stream *stream,
                               cuimg_error *error) {
    struct block *block = NULL;
    pthread_mutex_lock(&store->lock);
    if (!find_idle(store, size, stream, &block, error)) {
        pthread_mutex_unlock(&store->lock);
        return NULL;
    }
    if (block)
        unlist(store, block);
    else
        store->bytes += size;
    store->holders++;
    trim_and_unlock(store, 0);
    if (block || (block = create_block(store, size, error)))
        return block;
    pthread_mutex_lock(&store->lock);
    store->bytes -= size;
    trim_and_unlock(store, 1);
    return NULL;
}

struct block *block_take(struct store *store, size_t size, const struct known_stream *stream,
                         cuimg_error *error) {
    struct block *block =
        store ? take_from(store, size, stream, error) : create_block(NULL, size, error);
    if (block) {
        block->references = 1;
        block->users = stream ? USED_BY_ONE_STREAM : USED_BY_HOST;
        block->stream_id = stream ? stream->id : 0;
        block->marked = false;
    }
    return block;
}

struct block *block_share(struct block *block) {
    block->references++;
    return block;
}

void block_release(struct block *block) {
    if (!block || --block->references > 0)
        return;
    struct store *store = block->store;
    if (!store) {
        destroy_block(block);
        return;
    }
    block->marked = false;
    pthread_mutex_lock(&store->lock);
    TAILQ_INSERT_TAIL(&store->idle, block, idle);
    store->idle_count++;
    trim_and_unlock(store, 1);
}

bool block_mark_filled(struct block *block, const struct known_stream *stream, cuimg_error *error) {
    block->marked = gpu_mark_stream(block->store->gpu, stream->handle, &block->event, error);
    return block->marked;
}

bool block_is_filled(const struct block *block) {
    return !block->marked || gpu_has_passed(block->store->gpu, block->event);
}

bool block_hand_to(struct block *block, const struct known_stream *stream, cuimg_error *error) {
    if (is_only_on(block, stream))
        return true;
    block_hand_to_all(block);
    return !block->marked ||
           gpu_queue_after(block->store->gpu, stream->handle, block->event, error);
}

void block_hand_to_all(struct block *block) {
    block->users = USED_BY_ANY_STREAM;
}

bool block_download(const struct block *block, void *to, size_t size, cuimg_error *error) {
    return gpu_download(block->store->gpu, block->marked ? block->event : NULL, to,
                        (struct bytes){block->data, size}, error);
}
