#include "cli/outcome.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/warnings.h"

static void note_failure(struct outcome *outcome, const struct file_result *result) {
    outcome->failed++;
    if (exit_code_of(result->error) == EXIT_DEVICE_FAILED)
        outcome->device_to_blame = true;
    /* A GPU that has failed fails every file after it, in the same words. */
    if (result->error->status == CUIMG_ERROR_DEVICE &&
        atomic_exchange(&outcome->said_gpu_failure, true))
        return;
    const char *stream = result->culprit == result->input ? "standard input" : "standard output";
    say_failure(is_standard_stream(result->culprit) ? stream : result->culprit, result->error);
}

static void file_ended(struct run_observer *observer, const struct file_result *result) {
    struct outcome *outcome = (struct outcome *)observer;
    if (result->error)
        note_failure(outcome, result);
    else if (result->on_gpu)
        outcome->made_on_gpu++;
    if (result->warnings)
        say_warnings(result->input, result->warnings);
    report_file(outcome->report, result->input, result->output, result->error ? "failed" : "ok",
                result->error ? explain(result->error).text : NULL, result->warnings);
    progress_update(&outcome->progress, ++outcome->ended);
}

static void gpu_called(struct run_observer *observer, const struct forecast *forecast) {
    say_detail("starting the GPU: the CPU has about %.1f s of work left, and it can take %.0f%% "
               "of that",
               forecast->seconds_left, 100 * forecast->spared_share);
}

static void gpu_failed(struct run_observer *observer, const cuimg_error *error) {
    say_warning("warning: the GPU failed, so the CPU finishes the run: %s", error->message);
}

void outcome_begin(struct outcome *outcome, const struct batch *batch,
                   const struct options *options, const struct report *report) {
    *outcome = (struct outcome){
        .observer = {file_ended, gpu_called, gpu_failed}, .options = options, .report = report};
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count; i++) {
        if (batch->states[i] != FILE_UP_TO_DATE)
            continue;
        outcome->skipped++;
        batch_paths(batch, i, &paths);
        report_file(report, paths.input, paths.output, "skipped", NULL, NULL);
    }
    const bool report_on_terminal = report->stream && isatty(fileno(report->stream));
    progress_begin(&outcome->progress, batch->pending, !options->quiet && !report_on_terminal);
}

static void print_summary(const struct outcome *outcome, const struct batch *batch,
                          double seconds) {
    const int64_t made = outcome->ended - outcome->failed;
    const struct {
        int64_t count;
        const char *what;
    } others[] = {{outcome->failed, "failed"},
                  {outcome->skipped, "up to date"},
                  {listing_passed_over(batch->listing), "passed over as not images"}};
    char rest[256] = "";
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count > 0)
            snprintf(rest + strlen(rest), sizeof rest - strlen(rest), ", %" PRId64 " %s",
                     others[i].count, others[i].what);
    say_warning("%" PRId64 " %s written in %.2f s (%.0f/s)%s", made, made == 1 ? "file" : "files",
                seconds, (double)made / seconds, rest);
}

enum exit_code outcome_end(const struct outcome *outcome, const struct batch *batch,
                           double seconds) {
    progress_end(&outcome->progress);
    if (batch->to_directory && (outcome->options->verbose || isatty(STDERR_FILENO)))
        print_summary(outcome, batch, seconds);
    if (outcome->device_to_blame)
        return EXIT_DEVICE_FAILED;
    return outcome->failed > 0 ? EXIT_FILE_FAILED : EXIT_DONE;
}

static const char *why_cpu(const struct options *options, const struct gpu_start *gpu) {
    if (options->device.mode == DEVICE_CPU)
        return "as asked";
    if (!gpu->begun)
        return "since a GPU would not repay its start";
    if (gpu->finished && !gpu->executor)
        return gpu->error.message;
    return "since the GPU had no share in the work";
}

void describe_devices(const struct outcome *outcome, const struct gpu_start *gpu, char *text,
                      size_t size) {
    const struct options *options = outcome->options;
    const int64_t on_gpu = outcome->made_on_gpu, on_cpu = outcome->ended - outcome->failed - on_gpu;
    if (on_gpu == 0 && options->device.mode != DEVICE_CUDA) {
        snprintf(text, size, "cpu, %d %s (%s)", options->threads,
                 options->threads == 1 ? "thread" : "threads", why_cpu(options, gpu));
        return;
    }
    cuimg_gpu_info description = {.name = "GPU"};
    cuimg_error ignored;
    gpu_describe(options->device.index, &description, &ignored);
    if (on_cpu == 0)
        snprintf(text, size, "cuda:%d, %s", options->device.index, description.name);
    else
        snprintf(text, size, "cuda:%d, %s, for %" PRId64 " files, and cpu for %" PRId64,
                 options->device.index, description.name, on_gpu, on_cpu);
}
