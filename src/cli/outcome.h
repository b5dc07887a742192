/* Follows a run of the filter command, and tells the user how it goes. */
#pragma once

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "run/scheduler.h"

struct outcome {
    struct run_observer observer;
    const struct options *options;
    const struct report *report;
    struct progress progress;
    int64_t skipped;
    atomic_int_fast64_t ended, failed, made_on_gpu;
    atomic_bool device_to_blame, said_gpu_failure, said_profile_dropped;
};

/* Reports the files that are up to date. */
void outcome_begin(struct outcome *outcome, const struct batch *batch,
                   const struct options *options, const struct report *report);

/* Prints the summary, where one is wanted. */
enum exit_code outcome_end(const struct outcome *outcome, const struct batch *batch,
                           double seconds);

/* Which devices did the work, and for -v, why. */
void describe_devices(const struct outcome *outcome, const struct gpu_start *gpu, char *text,
                      size_t size);
