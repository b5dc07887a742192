/* Follows a run of the filter command, and tells the user how it goes. */
#pragma once

#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/report.h"

struct outcome {
    const struct options *options;
    const struct report *report;
    cuimg_batch_counts counts;
    struct progress progress;
    atomic_int_fast64_t ended, failed;
    atomic_bool device_to_blame, said_gpu_failure;
};

/* Reports the files that are up to date. */
void outcome_begin(struct outcome *outcome, const cuimg_batch *batch, const struct options *options,
                   const struct report *report);

/* For cuimg_batch_run(). */
void outcome_note(void *user, const cuimg_result *result);

/* Prints the summary, where one is wanted. */
enum exit_code outcome_end(const struct outcome *outcome, double seconds);

/* Which devices did the work, and for -v, why. */
void describe_devices(const struct options *options, const cuimg_runner_state *state, char *text,
                      size_t size);
