/* When --device auto brings the GPU in. A wrong guess costs time, and never changes a result. */
#pragma once

#include "backend/job.h"

/* What the files so far suggest of the rest. Threads can share one. */
struct auto_policy {
    pthread_mutex_t lock;
    int threads;
    int64_t files;
    double cpu_seconds, spared_seconds; /* of those files, by the model */
    double correction;                  /* measured time over modelled */
    double process_seconds_at_start;
};

struct auto_policy auto_policy_begin(int threads);

enum advice {
    ADVICE_CPU,
    ADVICE_START_GPU, /* and ask again once it is ready */
    ADVICE_USE_GPU,   /* for this file and the rest, waiting for it if need be */
};

struct forecast {
    enum advice advice;
    double seconds_left; /* on the CPU alone */
    double spared_share; /* of that, which the GPU would take over */
};

/* For a file that the CPU is about to take, with `files_after` still to come. `gpu_memory`
 * is 0 until the GPU is ready. */
struct forecast auto_policy_consider(struct auto_policy *policy, const struct job *job,
                                     uint64_t file_size, int64_t files_after, uint64_t gpu_memory);

/* Whether so many files, none of which has been opened yet, are reason enough to start the GPU. */
bool count_repays_gpu(int64_t files);

/* Whether the GPU has been starting for so long that the threads should wait no more. */
bool is_slow_start(double seconds);

/* Whether a thread that finds the GPU full should do its file itself, as `helping` others are. */
bool cpu_should_help(int helping, int threads, int64_t files_after);
