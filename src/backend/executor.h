/* A back end that works on many files at once, while the threads that gave them go on. */
#pragma once

#include "backend/job.h"

/* Any number of threads may call submit and collect at once, and the host's share of the work is
 * done on them. A job that fails with CUIMG_ERROR_DEVICE_MEMORY would succeed on the CPU; after
 * CUIMG_ERROR_DEVICE every job fails that way, queued or new. Jobs come back still open. */
struct executor {
    /* Takes an open job with a plan for the GPU, and returns its state. A queued job has done with
     * its input, and may at once be collected by another thread. `files_after` is how many more
     * are expected; with `alone` the job goes through in bands, and is never queued. */
    enum job_state (*submit)(struct executor *executor, struct job *job, int64_t files_after,
                             bool alone);
    /* Ends a queued job, if one is ready. With `wait` it starts what is queued without waiting
     * for more, and waits a moment. */
    struct job *(*collect)(struct executor *executor, bool wait);
    /* After every job has been collected. */
    void (*destroy)(struct executor *executor);
    uint64_t device_memory; /* that it may use; its owner may lower this before the first job */
};
