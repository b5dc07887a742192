/* What C code hands to a kernel's launcher. */
#pragma once

#include "kernels/common/task.h"

/* One operation on a batch of images that have the same layout and similar sizes. */
struct launch {
    void *stream; /* a cudaStream_t */
    struct layout in, out;
    const void *params; /* in host memory, and the same for the whole batch */
    int count;
    const struct task *tasks;        /* in host memory; they point into device memory */
    const struct task *device_tasks; /* a copy on the device, which a batch of one does without */
};

struct launch_status {
    int error;          /* a cudaError_t; 0 when the work was queued */
    const char *kernel; /* names the kernel that failed */
};

/* Only queues work on the stream: a launcher never allocates, copies or waits. */
typedef struct launch_status launcher(const struct launch *launch);
