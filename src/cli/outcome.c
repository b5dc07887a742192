#include "cli/outcome.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/operands.h"
#include "cli/warnings.h"

static void note_failure(struct outcome *outcome, const cuimg_result *result) {
    outcome->failed++;
    if (exit_code_of(result->error) == EXIT_DEVICE_FAILED)
        outcome->device_to_blame = true;
    /* A GPU that has failed fails every file after it, in the same words. */
    if (result->error->status == CUIMG_ERROR_DEVICE &&
        atomic_exchange(&outcome->said_gpu_failure, true))
        return;
    const char *culprit = result->output_to_blame ? result->output : result->input;
    const char *stream = result->output_to_blame ? "standard output" : "standard input";
    say_failure(names_standard_stream(culprit) ? stream : culprit, result->error);
}

void outcome_note(void *user, const cuimg_result *result) {
    struct outcome *outcome = user;
    if (result->error)
        note_failure(outcome, result);
    say_warnings(names_standard_stream(result->input) ? "standard input" : result->input,
                 result->warnings);
    report_result(outcome->report, result, result->error ? "failed" : "ok");
    progress_update(&outcome->progress, ++outcome->ended);
}

static bool report_skipped(void *report, const cuimg_result *result) {
    report_result(report, result, "skipped");
    return true;
}

void outcome_begin(struct outcome *outcome, const cuimg_batch *batch, const struct options *options,
                   const struct report *report) {
    *outcome =
        (struct outcome){.options = options, .report = report, .counts = cuimg_batch_count(batch)};
    if (report->stream)
        cuimg_batch_list(batch, true, report_skipped, (void *)report);
    const bool report_on_terminal = report->stream && isatty(fileno(report->stream));
    progress_begin(&outcome->progress, outcome->counts.pending,
                   !options->quiet && !report_on_terminal);
}

static void print_summary(const struct outcome *outcome, double seconds) {
    const int64_t made = outcome->ended - outcome->failed;
    const struct {
        int64_t count;
        const char *what;
    } others[] = {{outcome->failed, "failed"},
                  {outcome->counts.up_to_date, "up to date"},
                  {outcome->counts.passed_over, "passed over as not images"}};
    char rest[256] = "";
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count > 0)
            snprintf(rest + strlen(rest), sizeof rest - strlen(rest), ", %" PRId64 " %s",
                     others[i].count, others[i].what);
    say_warning("%" PRId64 " %s written in %.2f s (%.0f/s)%s", made, made == 1 ? "file" : "files",
                seconds, (double)made / seconds, rest);
}

enum exit_code outcome_end(const struct outcome *outcome, double seconds) {
    progress_end(&outcome->progress);
    say_warning_counts();
    if ((outcome->counts.to_directory || outcome->counts.found > 1) &&
        (outcome->options->verbose || isatty(STDERR_FILENO)))
        print_summary(outcome, seconds);
    if (outcome->device_to_blame)
        return EXIT_DEVICE_FAILED;
    return outcome->failed > 0 ? EXIT_FILE_FAILED : EXIT_DONE;
}

static const char *why_cpu(const struct options *options, const cuimg_runner_state *state) {
    if (options->runner.device == CUIMG_DEVICE_CPU)
        return "as asked";
    if (!state->gpu_called)
        return "since a GPU would not repay its start";
    return state->gpu_error ? state->gpu_error->message : "since the GPU had no share in the work";
}

void describe_devices(const struct options *options, const cuimg_runner_state *state, char *text,
                      size_t size) {
    if (state->made_on_gpu == 0 && options->runner.device != CUIMG_DEVICE_CUDA) {
        snprintf(text, size, "cpu, %d %s (%s)", state->threads,
                 state->threads == 1 ? "thread" : "threads", why_cpu(options, state));
        return;
    }
    cuimg_gpu_info gpu;
    const char *name = cuimg_gpu_describe(options->runner.gpu_index, &gpu, NULL) ? gpu.name : "GPU";
    if (state->made_on_cpu == 0)
        snprintf(text, size, "cuda:%d, %s", options->runner.gpu_index, name);
    else
        snprintf(text, size, "cuda:%d, %s, for %" PRId64 " files, and cpu for %" PRId64,
                 options->runner.gpu_index, name, state->made_on_gpu, state->made_on_cpu);
}
