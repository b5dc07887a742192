#include <inttypes.h>

#include "api/context.h"
#include "api/runner.h"
#include "run/auto_policy.h"
#include "run/batch/headers.h"
#include "run/batch/inputs.h"
#include "run/batch/source.h"
#include "storage/path_list.h"

struct cuimg_batch {
    struct walk_watcher watcher;
    atomic_int_fast64_t files_found;
    struct runner *runner;
    double start;
    struct path_list listed;
    struct batch_request request;
    struct batch batch;
    bool begun;
    struct batch_source source;
};

/* Lets the GPU's start overlap a long walk. */
static void notice_files(struct walk_watcher *watcher, int64_t count) {
    cuimg_batch *batch = (cuimg_batch *)watcher;
    const int64_t share = (batch->files_found += count) / batch->request.shard.count;
    if (count_repays_gpu(share) && gpu_start_begin(&batch->runner->gpu))
        runner_say(batch->runner, CUIMG_NOTICE_DETAIL,
                   "starting the GPU: there are at least %" PRId64 " files", share);
}

static bool plan(cuimg_batch *batch, const cuimg_batch_options *options, cuimg_error *error) {
    struct runner *runner = batch->runner;
    struct batch_request *request = &batch->request;
    *request = (struct batch_request){
        .inputs = (char *const *)options->inputs,
        .input_count = options->input_count,
        .output = options->output ? options->output : "",
        .recipe = &runner->recipe,
        .format = runner->format,
        .overwrite = runner->overwrite,
        .resume = options->resume,
        .shard = {options->shard.index, options->shard.count ? options->shard.count : 1},
        .list = options->list,
        .report = options->report,
        .selection = {options->exclude, options->exclude_count, .others = options->copy_others},
        .dry_run = options->dry_run,
        .transforms = options->transforms,
    };
    if (request->shard.index < 0 || request->shard.index >= request->shard.count)
        return fail(error, CUIMG_ERROR_USAGE, "there is no shard %d of %d", request->shard.index,
                    request->shard.count);
    if (request->list) {
        if (!path_list_read(&batch->listed, request->inputs, request->input_count, request->list,
                            options->nul_separated, error))
            return false;
        request->inputs = batch->listed.paths;
        request->listed_count = batch->listed.count - request->input_count;
        request->input_count = batch->listed.count;
    }
    /* A resumed run may have little left to do. */
    const bool watched =
        runner->device == CUIMG_DEVICE_AUTO && !options->resume && !options->dry_run;
    request->selection.watcher = watched ? &batch->watcher : NULL;
    return batch_plan(&batch->batch, request, runner->pool, error);
}

cuimg_batch *cuimg_batch_plan(cuimg_runner *runner, const cuimg_batch_options *options,
                              cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    cuimg_batch *batch = allocate(1, sizeof *batch, error);
    if (!batch)
        return NULL;
    *batch = (cuimg_batch){
        .watcher = {notice_files}, .runner = &runner->runner, .start = clock_seconds()};
    if (plan(batch, OR_ZEROS(cuimg_batch_options, options), error)) {
        batch_source_init(&batch->source, &batch->batch);
        return batch;
    }
    cuimg_batch_free(batch);
    return NULL;
}

void cuimg_batch_free(cuimg_batch *batch) {
    if (!batch)
        return;
    batch_free(&batch->batch);
    path_list_free(&batch->listed);
    free(batch);
}

cuimg_batch_counts cuimg_batch_count(const cuimg_batch *batch) {
    cuimg_batch_counts counts = {.found = batch->batch.count,
                                 .pending = batch->batch.pending,
                                 .passed_over = listing_passed_over(batch->batch.listing),
                                 .to_directory = batch->batch.to_directory};
    for (int64_t i = 0; i < counts.found; i++)
        counts.up_to_date += batch->batch.states[i] == FILE_UP_TO_DATE;
    return counts;
}

void cuimg_batch_list(const cuimg_batch *batch, bool up_to_date,
                      bool (*visit)(void *user, const cuimg_result *result), void *user) {
    struct file_paths paths;
    for (int64_t i = 0; i < batch->batch.count; i++) {
        if (up_to_date ? batch->batch.states[i] != FILE_UP_TO_DATE : !is_pending(&batch->batch, i))
            continue;
        if (!up_to_date &&
            !check_input(&batch->batch, input_of(&batch->batch, i), &(cuimg_error){0}))
            continue;
        result_paths(&batch->batch, i, &paths);
        cuimg_result result = {
            .input = paths.input, .output = paths.output, .warnings = &NO_WARNINGS};
        export_transform(known_transform(&batch->batch, i), &result);
        if (!visit(user, &result))
            return;
    }
}

void cuimg_batch_list_failures(cuimg_batch *batch,
                               void (*failed)(void *user, const cuimg_result *result), void *user) {
    batch->batch.ended = failed;
    batch->batch.user = user;
    cuimg_error error;
    for (int64_t i = 0; i < batch->batch.count; i++)
        if (is_pending(&batch->batch, i) &&
            !check_input(&batch->batch, input_of(&batch->batch, i), &error))
            batch_report(&batch->batch, i, (cuimg_result){.error = &error});
}

bool cuimg_batch_begin(cuimg_batch *batch, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    if (batch->request.dry_run)
        return fail(error, CUIMG_ERROR_USAGE,
                    "a batch that was planned as a dry run writes nothing");
    batch->begun = batch->begun || batch_begin(&batch->batch, error);
    return batch->begun;
}

bool cuimg_batch_run(cuimg_batch *batch, void (*ended)(void *user, const cuimg_result *result),
                     void *user, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    if (!cuimg_batch_begin(batch, error))
        return false;
    timing_add(batch->runner->recipe.timing, "start-up", clock_seconds() - batch->start);
    batch->batch.ended = ended;
    batch->batch.user = user;
    runner_drain(batch->runner, &batch->source.source, batch->source.untaken);
    batch_source_end(&batch->source);
    batch_end(&batch->batch);
    return batch->source.untaken == 0 ||
           fail(error, CUIMG_ERROR_CANCELLED, "cancelled, with %" PRId64 " files to go",
                batch->source.untaken);
}

void cuimg_batch_cancel(cuimg_batch *batch) {
    batch->source.cancelled = true;
}
