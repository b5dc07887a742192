/* cuimg STEPS INPUT... OUTPUT */
#include <inttypes.h>
#include <unistd.h>

#include "cli/failure.h"
#include "cli/operands.h"
#include "cli/outcome.h"
#include "cli/process.h"
#include "cli/timing_table.h"

struct filtering {
    const struct options *options;
    double start;
    cuimg_runner *runner;
    cuimg_batch_options request;
    cuimg_batch *batch;
    struct report report;
};

static void say_notice(void *user, cuimg_notice level, const char *message) {
    if (level == CUIMG_NOTICE_WARNING)
        say_warning("warning: %s", message);
    else
        say_detail("%s", message);
}

static bool check_options(const struct filtering *filtering, cuimg_error *error) {
    const struct options *options = filtering->options;
    const bool image_to_stdout =
        names_standard_stream(filtering->request.output) && !options->dry_run;
    if (options->nul_separated && !options->files_from)
        return refuse(error, "-0 goes with --files-from");
    if (image_to_stdout && filtering->report.path && names_standard_stream(filtering->report.path))
        return refuse(error, "the image and the report cannot share standard output");
    if (image_to_stdout && isatty(STDOUT_FILENO))
        return refuse(error, "standard output is a terminal; redirect it");
    return true;
}

static bool plan(struct filtering *filtering, const cuimg_filter *filter, cuimg_error *error) {
    const struct options *options = filtering->options;
    filtering->request = (cuimg_batch_options){
        .inputs = (const char *const *)options->operands + 1,
        .input_count = options->operand_count - 2,
        .list = options->files_from,
        .nul_separated = options->nul_separated,
        .output = options->operands[options->operand_count - 1],
        .resume = options->resume,
        .shard = options->shard,
        .dry_run = options->dry_run,
        .transforms = options->report || options->json,
        .report = options->report,
        .exclude = options->exclude.list,
        .exclude_count = options->exclude.count,
        .copy_others = options->copy_others,
    };
    if (!report_plan(&filtering->report, options, error) || !check_options(filtering, error))
        return false;
    cuimg_runner_options setup = options->runner;
    setup.device = options->dry_run ? CUIMG_DEVICE_CPU : setup.device;
    setup.notice = say_notice;
    filtering->runner = cuimg_runner_create(filter, &setup, error);
    if (filtering->runner)
        filtering->batch = cuimg_batch_plan(filtering->runner, &filtering->request, error);
    return filtering->batch;
}

static bool list_file(void *user, const cuimg_result *result) {
    const struct options *options = user;
    if (options->json)
        report_result(&(struct report){.stream = stdout}, result, "planned");
    else
        print_line(stdout, "%s -> %s", result->input, result->output);
    return !ferror(stdout);
}

static enum exit_code list_plan(const struct filtering *filtering) {
    const struct options *options = filtering->options;
    cuimg_batch_list(filtering->batch, false, list_file, (void *)options);
    const struct report report = {.stream = options->json ? stdout : NULL};
    struct outcome outcome = {.options = options, .report = &report};
    cuimg_batch_list_failures(filtering->batch, outcome_note, &outcome);
    return outcome.failed > 0 ? EXIT_FILE_FAILED : EXIT_DONE;
}

static enum exit_code say_no_image(const cuimg_batch_options *request, int64_t others) {
    const char *where = request->list ? request->list : request->inputs[0];
    const char *more = !request->list && request->input_count > 1 ? " and the other inputs" : "";
    if (others > 0)
        say_error("%s%s: no image found; other files: %" PRId64
                  " (an archive is opened only if it is an input itself)",
                  where, more, others);
    else
        say_error("%s%s: no image found", where, more);
    return EXIT_FILE_FAILED;
}

static enum exit_code run(struct filtering *filtering) {
    const struct options *options = filtering->options;
    cuimg_error error;
    if (!cuimg_batch_begin(filtering->batch, &error) || !report_open(&filtering->report, &error))
        return say_failure(NULL, &error);
    struct outcome outcome;
    outcome_begin(&outcome, filtering->batch, options, &filtering->report);
    enum exit_code code = cuimg_batch_run(filtering->batch, outcome_note, &outcome, &error)
                              ? outcome_end(&outcome, seconds_now() - filtering->start)
                              : say_failure(NULL, &error);
    if (!report_close(&filtering->report, &error))
        code = worse_exit_code(code, say_failure(NULL, &error));
    if (options->verbose || options->runner.timing) {
        cuimg_runner_state state;
        cuimg_runner_describe(filtering->runner, &state);
        char devices[2 * sizeof error.message];
        describe_devices(options, &state, devices, sizeof devices);
        say_detail("device: %s", devices);
        if (options->runner.timing)
            print_timing(&state, devices, seconds_now() - filtering->start);
    }
    return code;
}

static enum exit_code plan_and_run(struct filtering *filtering, const cuimg_filter *filter) {
    cuimg_error error, device_error;
    const bool planned = plan(filtering, filter, &error);
    if (!planned && (error.status == CUIMG_ERROR_USAGE || !filtering->runner))
        return say_failure(NULL, &error);
    if (!cuimg_runner_await_device(filtering->runner, &device_error)) {
        say_failure(NULL, &device_error);
        return EXIT_DEVICE_FAILED;
    }
    if (!planned)
        return say_failure(NULL, &error);
    const cuimg_batch_counts counts = cuimg_batch_count(filtering->batch);
    if (counts.found == 0)
        return say_no_image(&filtering->request, counts.passed_over);
    if (!filtering->options->dry_run)
        return run(filtering);
    return list_plan(filtering);
}

/* CUDA is slow both to start and to stop, and the kernel reclaims it all anyway. A run that asked
 * for the GPU does close it, for the sake of profilers and sanitizers. */
static bool is_worth_freeing(const struct filtering *filtering) {
    cuimg_runner_state state = {0};
    if (filtering->runner)
        cuimg_runner_describe(filtering->runner, &state);
    return !state.gpu_called || (filtering->options->runner.device == CUIMG_DEVICE_CUDA &&
                                 (state.gpu_ready || state.gpu_error));
}

enum exit_code filter_command(const struct options *options) {
    struct filtering filtering = {.options = options, .start = seconds_now()};
    cuimg_error error;
    cuimg_filter *filter = cuimg_filter_parse(options->operands[0], &error);
    if (!filter)
        return say_failure(NULL, &error);
    if (!options->dry_run)
        clean_up_on_signals();
    const enum exit_code code = plan_and_run(&filtering, filter);
    cuimg_batch_free(filtering.batch);
    if (!is_worth_freeing(&filtering))
        exit_at_once(code);
    cuimg_runner_free(filtering.runner);
    cuimg_filter_free(filter);
    return code;
}
