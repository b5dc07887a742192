#include <inttypes.h>
#include <unistd.h>

#include "api/files.h"
#include "cli/messages.h"
#include "cli/outcome.h"
#include "cli/process.h"
#include "cli/timing_table.h"
#include "run/rounds.h"
#include "storage/path_list.h"

struct filter {
    struct walk_watcher watcher;
    atomic_int_fast64_t files_found;
    const struct options *options;
    double start;
    struct timing timing;
    struct recipe recipe;
    struct gpu_start gpu;
    struct pool *pool;
    struct path_list listed;
    struct batch_request request;
    struct batch batch;
    struct report report;
};

/* Lets the GPU's start overlap a long walk. A resumed run may have little left to do. */
static void notice_files(struct walk_watcher *watcher, int64_t count) {
    struct filter *filter = (struct filter *)watcher;
    const struct options *options = filter->options;
    const int64_t share = (filter->files_found += count) / options->shard.count;
    if (options->device.mode == DEVICE_AUTO && !options->resume && !options->dry_run &&
        count_repays_gpu(share) && gpu_start_begin(&filter->gpu))
        say_detail("starting the GPU: there are at least %" PRId64 " files", share);
}

static bool check_options(const struct filter *filter, cuimg_error *error) {
    const struct options *options = filter->options;
    const bool image_to_stdout = is_standard_stream(filter->request.output) && !options->dry_run;
    if (options->nul_separated && !options->files_from)
        return fail(error, CUIMG_ERROR_USAGE, "-0 goes with --files-from");
    if (image_to_stdout && filter->report.path && is_standard_stream(filter->report.path))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the image and the report cannot share standard output");
    if (image_to_stdout && isatty(STDOUT_FILENO))
        return fail(error, CUIMG_ERROR_USAGE, "standard output is a terminal; redirect it");
    return true;
}

static bool plan(struct filter *filter, cuimg_error *error) {
    const struct options *options = filter->options;
    struct batch_request *request = &filter->request;
    *request = (struct batch_request){
        .inputs = options->operands + 1,
        .input_count = options->operand_count - 2,
        .output = options->operands[options->operand_count - 1],
        .recipe = &filter->recipe,
        .format = options->save.format ? format_named(options->save.format) : NULL,
        .overwrite = options->overwrite,
        .resume = options->resume,
        .shard = options->shard,
        .list = options->files_from,
        .report = options->report,
    };
    if (!report_plan(&filter->report, options, error) || !check_options(filter, error))
        return false;
    if (options->device.mode == DEVICE_CUDA && !options->dry_run)
        gpu_start_begin(&filter->gpu);
    if (request->list) {
        if (!path_list_read(&filter->listed, request->inputs, request->input_count, request->list,
                            options->nul_separated, error))
            return false;
        request->inputs = filter->listed.paths;
        request->listed_count = filter->listed.count - request->input_count;
        request->input_count = filter->listed.count;
    }
    filter->pool = pool_create(options->threads, error);
    return filter->pool &&
           batch_plan(&filter->batch, request, &filter->watcher, filter->pool, error);
}

static enum exit_code list_plan(const struct filter *filter) {
    const struct batch *batch = &filter->batch;
    const struct report json = {.stream = stdout};
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count && !ferror(stdout); i++) {
        if (!is_pending(batch, i))
            continue;
        batch_paths(batch, i, &paths);
        if (filter->options->json)
            report_file(&json, paths.input, paths.output, "planned", NULL, NULL);
        else
            print_line(stdout, "%s -> %s", paths.input, paths.output);
    }
    return EXIT_DONE;
}

static enum exit_code say_no_image(const struct filter *filter) {
    const struct batch_request *request = &filter->request;
    const int64_t others = listing_passed_over(filter->batch.listing);
    const char *where = request->list ? request->list : request->inputs[0];
    const char *more = !request->list && request->input_count > 1 ? " and the other inputs" : "";
    if (others > 0)
        say_error("%s%s: no image found; other files: %" PRId64, where, more, others);
    else
        say_error("%s%s: no image found", where, more);
    return EXIT_FILE_FAILED;
}

static enum exit_code run(struct filter *filter) {
    const struct options *options = filter->options;
    struct outcome outcome;
    struct auto_policy policy = auto_policy_begin(options->threads);
    const struct run_setup setup = {
        .mode = options->device.mode,
        .gpu = &filter->gpu,
        .policy = &policy,
        .pool = filter->pool,
        .memory_budget = default_memory_budget(options->threads),
        .timing = filter->gpu.timing,
        .observer = &outcome.observer,
    };
    cuimg_error error;
    if (!batch_begin(&filter->batch, &error) || !report_open(&filter->report, &error))
        return say_failure(NULL, &error);
    outcome_begin(&outcome, &filter->batch, options, &filter->report);
    timing_add(setup.timing, "start-up", clock_seconds() - filter->start);
    enum exit_code code =
        run_batch(&filter->batch, &setup, &error)
            ? outcome_end(&outcome, &filter->batch, clock_seconds() - filter->start)
            : say_failure(NULL, &error);
    if (!report_close(&filter->report, &error))
        code = worse_exit_code(code, say_failure(NULL, &error));
    if (options->verbose || options->timing) {
        char devices[2 * sizeof error.message];
        describe_devices(&outcome, &filter->gpu, devices, sizeof devices);
        say_detail("device: %s", devices);
        if (options->timing)
            print_timing(&filter->timing, devices, clock_seconds() - filter->start);
    }
    return code;
}

static enum exit_code plan_and_run(struct filter *filter) {
    const struct options *options = filter->options;
    cuimg_error error;
    const bool planned = plan(filter, &error);
    if (!planned && error.status == CUIMG_ERROR_USAGE)
        return say_failure(NULL, &error);
    if (options->device.mode == DEVICE_CUDA && !options->dry_run &&
        !gpu_start_await(&filter->gpu)) {
        say_failure(NULL, &filter->gpu.error);
        return EXIT_DEVICE_FAILED;
    }
    if (!planned)
        return say_failure(NULL, &error);
    if (filter->batch.count == 0)
        return say_no_image(filter);
    return options->dry_run ? list_plan(filter) : run(filter);
}

enum exit_code filter_command(const struct options *options) {
    struct filter filter = {
        .watcher = {notice_files},
        .options = options,
        .start = clock_seconds(),
        .timing = TIMING_INITIALIZER,
        .gpu = {.open = open_gpu_executor,
                .options = {.index = options->device.index,
                            .memory_budget = options->gpu_memory,
                            .owns_threads = true},
                .recipe = &filter.recipe,
                .timing = options->timing ? &filter.timing : NULL,
                .lock = PTHREAD_MUTEX_INITIALIZER},
    };
    cuimg_error error;
    struct chain *chain = chain_parse(options->operands[0], &error);
    if (!chain)
        return say_failure(NULL, &error);
    filter.recipe = (struct recipe){chain,
                                    import_load_options(NULL, &options->load),
                                    {0},
                                    options->load.no_orient,
                                    options->seed};
    if (options->max_pixels)
        filter.recipe.read.max_pixels = options->max_pixels;
    if (!import_write_options(&options->save, &filter.recipe.write, &error))
        return say_failure(NULL, &error);
    if (!options->dry_run)
        clean_up_on_signals();
    const enum exit_code code = plan_and_run(&filter);

    /* CUDA is slow both to start and to stop, and the kernel reclaims it all anyway. A run that
     * asked for the GPU does close it, for the sake of profilers and sanitizers. */
    if (filter.gpu.begun && (options->device.mode == DEVICE_AUTO || !filter.gpu.finished))
        exit_at_once(code);
    gpu_start_close(&filter.gpu);
    batch_free(&filter.batch);
    path_list_free(&filter.listed);
    pool_destroy(filter.pool);
    chain_free(chain);
    return code;
}
