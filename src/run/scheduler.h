/* Takes a batch's pending files through the CPU, the GPU or both. */
#pragma once

#include "run/auto_policy.h"
#include "run/batch/batch.h"
#include "run/device_choice.h"
#include "run/gpu_start.h"

struct file_result {
    const char *input, *output;
    const cuimg_error *error;       /* NULL if the output was made */
    const char *culprit;            /* the input or the output, for the error */
    const cuimg_warnings *warnings; /* or NULL */
    bool on_gpu;
};

/* Called from several threads at once. */
struct run_observer {
    void (*file_ended)(struct run_observer *observer, const struct file_result *result);
    /* These two only in auto, and at most once. */
    void (*gpu_called)(struct run_observer *observer, const struct forecast *forecast);
    void (*gpu_failed)(struct run_observer *observer, const cuimg_error *error);
};

struct run_setup {
    enum device_mode mode;
    struct gpu_start *gpu; /* in cuda mode, one that has given an executor */
    struct auto_policy *policy;
    struct pool *pool;
    uint64_t memory_budget;
    struct timing *timing;
    struct run_observer *observer;
};

/* Fails only if it cannot begin; the observer hears of each file. The GPU may still be starting
 * when it returns. */
bool run_batch(const struct batch *batch, const struct run_setup *setup, cuimg_error *error);
