/* What a runner keeps from one run to the next. */
#pragma once

#include "core/budget.h"
#include "run/gpu_start.h"
#include "storage/item.h"

struct runner {
    struct recipe recipe;
    const struct format *format; /* of the outputs, or NULL */
    bool overwrite;
    cuimg_device device;
    struct pool *pool;
    struct budget budget;
    struct gpu_start gpu;
    void (*notice)(void *user, cuimg_notice level, const char *message);
    void *user;

    /* The last threads of a drain may outlast its last result, and must not collect the next
     * drain's jobs from the GPU. */
    pthread_mutex_t draining;
    pthread_mutex_t lock;
    atomic_bool gpu_failed; /* after it had started */
    cuimg_error gpu_error;
    atomic_int_fast64_t made_on_cpu, made_on_gpu;
};

void runner_say(const struct runner *runner, cuimg_notice level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes the source's items through the CPU, the GPU or both, on up to `most_threads` threads of
 * which the caller's is one. The GPU may still be starting when it returns. */
void runner_drain(struct runner *runner, struct source *source, int64_t most_threads);
