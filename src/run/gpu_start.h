/* Opens the GPU on a thread of its own, while the others plan or work on the CPU. */
#pragma once

#include <stdatomic.h>

#include "backend/cuda/gpu.h"

/* Set the first three fields and the lock, and leave the rest zero. Any thread may call. */
struct gpu_start {
    /* Usually open_gpu_executor. */
    struct executor *(*open)(struct gpu_start *start, cuimg_error *error);
    struct gpu_options options;
    struct timing *timing;
    pthread_mutex_t lock;

    atomic_bool begun, finished;
    bool has_thread;
    pthread_t thread;
    /* Once finished. */
    struct gpu *gpu;
    struct executor *executor; /* or NULL, for `error` */
    cuimg_error error;
};

struct executor *open_gpu_executor(struct gpu_start *start, cuimg_error *error);

/* Returns whether this was the call that began it. */
bool gpu_start_begin(struct gpu_start *start);
/* Begins if need be, and returns start->executor. */
struct executor *gpu_start_await(struct gpu_start *start);
/* Waits for a start that has begun, and closes the GPU again. */
void gpu_start_close(struct gpu_start *start);
