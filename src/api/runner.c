#include "api/runner.h"

#include "api/files.h"
#include "api/filter.h"
#include "core/resources.h"
#include "storage/draft.h"

static bool import_options(struct runner *runner, const cuimg_runner_options *options,
                           cuimg_error *error) {
    if (options->threads < 0)
        return fail(error, CUIMG_ERROR_USAGE, "cannot work on %d threads", options->threads);
    if ((unsigned)options->device > CUIMG_DEVICE_CUDA)
        return fail(error, CUIMG_ERROR_USAGE, "there is no device %d", (int)options->device);
    struct recipe *recipe = &runner->recipe;
    recipe->read = import_load_options(NULL, &options->load);
    if (options->max_pixels)
        recipe->read.max_pixels = options->max_pixels;
    recipe->read.pages = options->pages;
    recipe->no_orient = options->load.no_orient;
    recipe->seed = options->seed;
    return options->save.format
               ? import_save_options(&options->save, NULL, &runner->format, &recipe->write, error)
               : import_write_options(&options->save, &recipe->write, error);
}

cuimg_runner *cuimg_runner_create(const cuimg_filter *filter, const cuimg_runner_options *options,
                                  cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_runner_options, options);
    cuimg_runner *handle = allocate(1, sizeof *handle, error);
    if (!handle)
        return NULL;
    struct timing *timing = options->timing ? &handle->timing : NULL;
    handle->timing = (struct timing)TIMING_INITIALIZER;
    struct runner *runner = &handle->runner;
    *runner = (struct runner){
        .recipe = {.chain = filter->chain, .plans = filter->plans, .timing = timing},
        .overwrite = options->save.overwrite,
        .device = options->device,
        .gpu = {.open = open_gpu_executor,
                .options = {.index = options->gpu_index, .memory_budget = options->gpu_memory},
                .timing = timing,
                .lock = PTHREAD_MUTEX_INITIALIZER},
        .notice = options->notice,
        .user = options->user,
        .draining = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (import_options(runner, options, error))
        runner->pool = pool_create(options->threads ? options->threads : default_threads(), error);
    if (!runner->pool) {
        free(handle);
        return NULL;
    }
    pool_set_interruption(runner->pool, options->interrupted, options->user);
    runner->budget = budget_create(runner->pool, default_memory_budget(pool_threads(runner->pool)));
    requests_init(&handle->requests, runner, begin_submission);
    if (runner->device == CUIMG_DEVICE_CUDA)
        gpu_start_begin(&runner->gpu);
    return handle;
}

void cuimg_runner_free(cuimg_runner *runner) {
    if (!runner)
        return;
    cuimg_runner_cancel(runner);
    requests_close(&runner->requests);
    for (cuimg_result *result; (result = cuimg_runner_collect(runner, 0));)
        cuimg_result_free(result);
    gpu_start_close(&runner->runner.gpu);
    pool_destroy(runner->runner.pool);
    free(runner);
}

bool cuimg_runner_await_device(cuimg_runner *runner, cuimg_error *error) {
    struct gpu_start *gpu = &runner->runner.gpu;
    if (runner->runner.device != CUIMG_DEVICE_CUDA || gpu_start_await(gpu))
        return true;
    *OR_ZEROS(cuimg_error, error) = gpu->error;
    return false;
}

void cuimg_runner_describe(cuimg_runner *runner, cuimg_runner_state *state) {
    _Static_assert((int)CUIMG_MAX_STAGES == MAX_TIMED_STAGES, "every stage has its place");
    const struct gpu_start *gpu = &runner->runner.gpu;
    const bool finished = gpu->finished;
    *state = (cuimg_runner_state){.threads = pool_threads(runner->runner.pool),
                                  .made_on_cpu = runner->runner.made_on_cpu,
                                  .made_on_gpu = runner->runner.made_on_gpu,
                                  .gpu_called = gpu->begun,
                                  .gpu_ready = finished && gpu->executor,
                                  .gpu_error = finished && !gpu->executor ? &gpu->error : NULL};
    struct timing *timing = &runner->timing;
    pthread_mutex_lock(&timing->lock);
    state->stage_count = timing->count;
    for (int i = 0; i < timing->count; i++)
        state->stages[i] = (struct cuimg_stage){timing->stages[i].name, timing->stages[i].seconds};
    pthread_mutex_unlock(&timing->lock);
}

void cuimg_abandon_outputs(void) {
    abandon_drafts();
}
