#include "run/loader/loader.h"

#include "core/deadline.h"
#include "run/loader/feed.h"

/* Without a limit on GPU memory, the shares are of this. Batches then take what they need. */
static const uint64_t USUAL_MEMORY = UINT64_C(6) << 30;

static uint64_t wanted_memory(const cuimg_loader_options *options) {
    const bool is_limited = options->device == CUIMG_DEVICE_CUDA && options->gpu_memory > 0;
    return is_limited ? options->gpu_memory : USUAL_MEMORY;
}

static uint64_t share_of(uint64_t memory, double share) {
    return (uint64_t)ceil(share * (double)memory);
}

/* This waits for the first epoch, by when a model has taken its own memory. Where little is left,
 * decoding must still leave room for the batches. */
static void share_out_memory(struct loader *loader) {
    const struct gpu *gpu = store_gpu(loader->pixels);
    uint64_t memory = wanted_memory(&loader->options);
    if (gpu) {
        memory = gpu_available_memory(gpu, memory);
        loader->runner->gpu.executor->device_memory = share_of(memory, RUNNER_SHARE);
    }
    loader->ahead_bytes = share_of(memory, AHEAD_SHARE);
    store_set_capacity(loader->pixels, 2 * loader->ahead_bytes);
    store_set_capacity(loader->packer.tensors, share_of(memory, SPARE_SHARE));
    loader->has_begun = true;
}

void loader_prepare_runner(struct runner *runner, const cuimg_loader_options *options) {
    if (options->device != CUIMG_DEVICE_CUDA)
        return;
    runner->device = CUIMG_DEVICE_CUDA;
    runner->gpu.options =
        (struct gpu_options){.index = options->gpu_index,
                             .memory_budget = share_of(wanted_memory(options), RUNNER_SHARE),
                             .shared_with_caller = true,
                             .batch_files = GPU_BATCH_FILES};
}

void delivery_free(struct delivery *delivery) {
    packed_batch_free(&delivery->batch);
    remarks_clear(&delivery->remarks);
    delivery->outcome = CUIMG_LOADED_NOT_YET;
}

/* Functions from here to pack_when_due() are called with the lock held. */

static void end_epoch(struct loader *loader, struct epoch *epoch) {
    feed_drop(loader, &epoch->pending);
    feed_drop(loader, &epoch->loaded);
    remarks_clear(&epoch->remarks);
    *epoch = (struct epoch){0};
}

static void abandon_current(struct loader *loader) {
    loader->beginnings++;
    loader->out_of_memory = false;
    end_epoch(loader, loader->current);
    delivery_free(&loader->ready);
}

static void abandon_all(struct loader *loader) {
    abandon_current(loader);
    end_epoch(loader, loader->following);
    feed_update(loader);
}

static cuimg_loaded due_outcome(const struct loader *loader) {
    if (loader->ready.outcome != CUIMG_LOADED_NOT_YET || !loader->current->schedule)
        return CUIMG_LOADED_NOT_YET;
    return loader->out_of_memory ? CUIMG_LOADED_ERROR : epoch_outcome(loader->current);
}

/* Lets go of the lock meanwhile. */
static bool pack_loaded(struct loader *loader, struct delivery *delivery) {
    struct ticket_list tickets = loader->current->loaded;
    loader->current->loaded = (struct ticket_list){0};
    const uint64_t beginnings = loader->beginnings;
    loader->packing = true;
    pthread_mutex_unlock(&loader->lock);
    const bool ok = pack_batch(&loader->packer, &loader->items, &tickets,
                               loader->schedule.batch_size, &delivery->batch, &delivery->error);
    pthread_mutex_lock(&loader->lock);
    loader->packing = false;
    if (beginnings == loader->beginnings)
        loader->current->batched += tickets.count;
    feed_drop(loader, &tickets);
    return ok;
}

static void deliver(struct loader *loader, cuimg_loaded outcome) {
    const uint64_t beginnings = loader->beginnings;
    struct delivery delivery = {.outcome = outcome};
    remarks_move(&delivery.remarks, &loader->current->remarks);
    if (loader->out_of_memory)
        error_set(&delivery.error, CUIMG_ERROR_MEMORY, "out of memory");
    else if (outcome == CUIMG_LOADED_ERROR)
        delivery.error = loader->current->pending.first->item.job.error;
    else if (outcome == CUIMG_LOADED_BATCH && !pack_loaded(loader, &delivery))
        delivery.outcome = CUIMG_LOADED_ERROR;
    if (beginnings != loader->beginnings)
        delivery_free(&delivery);
    else if (delivery.outcome != CUIMG_LOADED_BATCH)
        end_epoch(loader, loader->current);
    loader->ready = delivery;
    feed_update(loader);
    pthread_cond_broadcast(&loader->progress);
}

static void *pack_when_due(void *context) {
    struct loader *loader = context;
    if (store_gpu(loader->pixels))
        gpu_ignore_captures(store_gpu(loader->pixels));
    pthread_mutex_lock(&loader->lock);
    while (!loader->closing) {
        const cuimg_loaded outcome = due_outcome(loader);
        if (outcome == CUIMG_LOADED_NOT_YET)
            pthread_cond_wait(&loader->batch_due, &loader->lock);
        else
            deliver(loader, outcome);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static void *run_tickets(void *context) {
    struct loader *loader = context;
    runner_drain(loader->runner, &loader->source, INT64_MAX);
    return NULL;
}

static bool start_thread(struct loader *loader, void *(*body)(void *), cuimg_error *error) {
    if (pthread_create(&loader->threads[loader->thread_count], NULL, body, loader) != 0)
        return fail(error, CUIMG_ERROR_MEMORY, "cannot start a thread, for want of memory");
    loader->thread_count++;
    return true;
}

struct loader *loader_create(struct runner *runner, const cuimg_loader_options *options,
                             cuimg_error *error) {
    struct loader *loader = allocate(1, sizeof *loader, error);
    if (!loader)
        return NULL;
    *loader = (struct loader){.source = feed_source(),
                              .options = *options,
                              .runner = runner,
                              .schedule.batch_size = 1,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .batch_due = PTHREAD_COND_INITIALIZER,
                              .progress = PTHREAD_COND_INITIALIZER,
                              .current = &loader->epochs[0],
                              .following = &loader->epochs[1],
                              .ready.outcome = CUIMG_LOADED_NOT_YET};
    const struct store_options pixels = {.on_gpu = options->device == CUIMG_DEVICE_CUDA,
                                         .gpu_index = options->gpu_index,
                                         .spare_blocks = options->batch_size};
    loader->pixels = store_create(&pixels, error);
    if (loader->pixels &&
        packer_open(&loader->packer, &loader->options, pool_threads(runner->pool), error) &&
        start_thread(loader, pack_when_due, error) && start_thread(loader, run_tickets, error))
        return loader;
    loader_destroy(loader);
    return NULL;
}

void loader_destroy(struct loader *loader) {
    if (!loader)
        return;
    pthread_mutex_lock(&loader->lock);
    loader->closing = true;
    abandon_all(loader);
    pthread_cond_signal(&loader->batch_due);
    pthread_mutex_unlock(&loader->lock);
    for (int i = 0; i < loader->thread_count; i++)
        pthread_join(loader->threads[i], NULL);
    packer_close(&loader->packer);
    store_close(loader->pixels);
    items_free(&loader->items);
    free(loader);
}

void loader_set_items(struct loader *loader, struct items items) {
    const cuimg_loader_options *options = &loader->options;
    const struct order order = {items.count, options->shard, max64(options->shard_count, 1),
                                options->shuffle, options->seed};
    pthread_mutex_lock(&loader->lock);
    abandon_all(loader);
    while (loader->running > 0 || loader->packing)
        pthread_cond_wait(&loader->progress, &loader->lock);
    items_free(&loader->items);
    loader->items = items;
    loader->schedule = schedule_of(order, options->batch_size, options->drop_last);
    pthread_mutex_unlock(&loader->lock);
}

void loader_begin(struct loader *loader, uint64_t epoch) {
    pthread_mutex_lock(&loader->lock);
    if (!loader->has_begun)
        share_out_memory(loader);
    abandon_current(loader);
    struct epoch *prepared = loader->following;
    loader->following = loader->current;
    loader->current = prepared;
    if (!prepared->schedule || prepared->number != epoch) {
        end_epoch(loader, prepared);
        *prepared = (struct epoch){.schedule = &loader->schedule, .number = epoch};
    }
    if (!loader->options.single_epoch)
        *loader->following = (struct epoch){.schedule = &loader->schedule, .number = epoch + 1};
    feed_update(loader);
    pthread_mutex_unlock(&loader->lock);
}

void loader_next(struct loader *loader, double seconds, struct delivery *delivery) {
    /* The batches that the caller has freed can be used again once they are behind a fence. */
    const bool fenced = store_fence(loader->packer.tensors, &delivery->error);
    const struct timespec deadline = deadline_after(seconds);
    pthread_mutex_lock(&loader->lock);
    if (!fenced) {
        abandon_current(loader);
        loader->ready = (struct delivery){.outcome = CUIMG_LOADED_ERROR, .error = delivery->error};
    }
    while (loader->ready.outcome == CUIMG_LOADED_NOT_YET && loader->current->schedule &&
           pthread_cond_clockwait(&loader->progress, &loader->lock, CLOCK_MONOTONIC, &deadline) ==
               0)
        continue;
    *delivery = loader->ready;
    if (delivery->outcome == CUIMG_LOADED_NOT_YET && !loader->current->schedule)
        delivery->outcome = CUIMG_LOADED_END;
    loader->ready = (struct delivery){.outcome = CUIMG_LOADED_NOT_YET};
    feed_update(loader);
    pthread_mutex_unlock(&loader->lock);
}
