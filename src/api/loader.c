#include "run/loader/loader.h"

#include <inttypes.h>
#include <math.h>

#include "api/context.h"
#include "api/filter.h"
#include "api/runner.h"
#include "api/tensors.h"
#include "plan/tiles.h"

struct cuimg_loader {
    cuimg_runner *runner;
    struct loader *loader;
    struct delivery last; /* keeps the indices and the remarks */
};

static bool check_normalising(const cuimg_loader_options *options, cuimg_error *error) {
    const int means = options->mean_count, deviations = options->std_count;
    if ((unsigned)options->element > CUIMG_ELEMENT_BF16)
        return fail(error, CUIMG_ERROR_USAGE, "%d is no cuimg_element", (int)options->element);
    if (options->load.labels && options->element >= CUIMG_ELEMENT_F32)
        return fail(error, CUIMG_ERROR_USAGE,
                    "a float batch is divided by white, so labels need an integer one");
    if ((means || deviations) && options->element < CUIMG_ELEMENT_F32)
        return fail(error, CUIMG_ERROR_USAGE,
                    "a mean or std needs batches of float32, float16 or bfloat16");
    if ((unsigned)means > CUIMG_MAX_CHANNELS || (unsigned)deviations > CUIMG_MAX_CHANNELS ||
        (means > 1 && deviations > 1 && means != deviations))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the mean and std have one value, or one for each channel, not %d and %d",
                    means, deviations);
    for (int c = 0; c < CUIMG_MAX_CHANNELS; c++)
        if ((c < means && !isfinite(options->mean[c])) ||
            (c < deviations && !isnormal(options->std[c])))
            return fail(error, CUIMG_ERROR_USAGE, "the mean and std must be finite, and std not 0");
    return true;
}

static bool check_options(const cuimg_loader_options *options, cuimg_error *error) {
    if ((unsigned)options->device > CUIMG_DEVICE_CUDA)
        return fail(error, CUIMG_ERROR_USAGE, "there is no device %d", (int)options->device);
    if (options->batch_size < 0)
        return fail(error, CUIMG_ERROR_USAGE, "a batch cannot have %" PRId64 " items",
                    options->batch_size);
    if (options->shard_count < 0 || options->shard < 0 ||
        options->shard >= max64(options->shard_count, 1))
        return fail(error, CUIMG_ERROR_USAGE,
                    "there is no shard %" PRId64 " among %" PRId64 ", which count from 0",
                    options->shard, options->shard_count);
    return check_normalising(options, error);
}

static cuimg_runner *create_runner(const cuimg_filter *filter, const cuimg_loader_options *options,
                                   cuimg_error *error) {
    /* It leaves the GPU alone until it has been prepared. */
    const cuimg_runner_options runner_options = {.device = CUIMG_DEVICE_CPU,
                                                 .threads = options->threads,
                                                 .max_pixels = options->max_pixels,
                                                 .seed = options->seed,
                                                 .load = options->load};
    cuimg_runner *runner = cuimg_runner_create(filter, &runner_options, error);
    if (!runner)
        return NULL;
    loader_prepare_runner(&runner->runner, options);
    if (cuimg_runner_await_device(runner, error))
        return runner;
    cuimg_runner_free(runner);
    return NULL;
}

cuimg_loader *cuimg_loader_create(const cuimg_filter *filter, const cuimg_loader_options *options,
                                  cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_loader_options, options);
    cuimg_loader *handle = check_options(options, error) && check_one_result(filter->chain, error)
                               ? allocate_zeroed(1, sizeof *handle, error)
                               : NULL;
    if (handle && (handle->runner = create_runner(filter, options, error)) &&
        (handle->loader = loader_create(&handle->runner->runner, options, error)))
        return handle;
    cuimg_loader_free(handle);
    return NULL;
}

void cuimg_loader_free(cuimg_loader *loader) {
    if (!loader)
        return;
    delivery_free(&loader->last);
    loader_destroy(loader->loader);
    cuimg_runner_free(loader->runner);
    free(loader);
}

bool cuimg_loader_set_items(cuimg_loader *loader, const cuimg_loader_input *inputs, int64_t count,
                            cuimg_error *error) {
    enum { INPUTS_A_THREAD = 1024 };
    error = OR_ZEROS(cuimg_error, error);
    /* The runner's threads are all waiting for items. A single input may be a large tree. */
    const int threads = pool_threads(loader->runner->runner.pool);
    const bool is_quick = count != 1 && count < INPUTS_A_THREAD;
    struct pool *pool = pool_create(is_quick ? 1 : threads, error);
    if (!pool)
        return false;
    const cuimg_loader_options *options = &loader->loader->options;
    pool_set_interruption(pool, options->interrupted, options->user);
    const struct selection selection = {options->exclude, .pattern_count = options->exclude_count};
    struct items items;
    const bool ok = items_list(&items, inputs, count, &selection, pool, error);
    pool_destroy(pool);
    if (ok)
        loader_set_items(loader->loader, items);
    return ok;
}

int64_t cuimg_loader_item_count(const cuimg_loader *loader) {
    return loader->loader->items.count;
}

const char *cuimg_loader_item_path(const cuimg_loader *loader, int64_t index,
                                   char path[CUIMG_PATH_SIZE]) {
    const struct items *items = &loader->loader->items;
    return index >= 0 && index < items->count ? items_path(items, index, path) : NULL;
}

int64_t cuimg_loader_batch_count(const cuimg_loader *loader) {
    const struct schedule *schedule = &loader->loader->schedule;
    return ceil_div(schedule->item_total, schedule->batch_size);
}

void cuimg_loader_begin(cuimg_loader *loader, uint64_t epoch) {
    loader_begin(loader->loader, epoch);
}

/* Takes the batch's tensor. */
static cuimg_tensor export_batch(struct packed_batch *batch, const cuimg_loader_options *options) {
    const struct shape shape = batch->shape;
    const int rows_axis = options->channels_first ? 2 : 1;
    cuimg_tensor tensor = {.element = (cuimg_element)(batch->element + 1),
                           .rank = 4,
                           .shape = {batch->count},
                           .on_gpu = options->device == CUIMG_DEVICE_CUDA,
                           .gpu_index = options->gpu_index};
    tensor.shape[rows_axis] = shape.height;
    tensor.shape[rows_axis + 1] = shape.width;
    tensor.shape[options->channels_first ? 1 : 3] = shape.layout.channels;
    export_block(batch->tensor, &tensor);
    batch->tensor = NULL;
    return tensor;
}

cuimg_loaded cuimg_loader_next(cuimg_loader *loader, double seconds, cuimg_minibatch *batch,
                               cuimg_error *error) {
    struct delivery *last = &loader->last;
    delivery_free(last);
    loader_next(loader->loader, seconds, last);
    if (last->outcome == CUIMG_LOADED_BATCH)
        *batch =
            (cuimg_minibatch){export_batch(&last->batch, &loader->loader->options),
                              last->batch.indices, (const double(*)[2][3])last->batch.transforms};
    if (last->outcome == CUIMG_LOADED_ERROR && error)
        *error = last->error;
    return last->outcome;
}

bool cuimg_loader_take_remark(cuimg_loader *loader, cuimg_loader_remark *remark) {
    return remarks_take(&loader->last.remarks, remark);
}
