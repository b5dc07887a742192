/* The GPU back end. It exists in a build without CUDA too, where no device is ever usable.
 * Every call leaves the thread's current CUDA device as it found it. */
#pragma once

#include "backend/executor.h"
#include "cuimg/context.h"

/* What cudaMalloc guarantees, and what is kept when one allocation is shared out. */
enum { DEVICE_ALIGNMENT = 256 };

/* Fails, saying what to do about it, unless there is at least one device. */
bool gpu_count(int *count, cuimg_error *error);
bool gpu_describe(int index, cuimg_gpu_info *description, cuimg_error *error);

/* A device that has run a kernel of this build. Threads can share one. */
struct gpu;

struct gpu_options {
    int index;
    uint64_t memory_budget; /* 0 follows the free memory */
    /* For sanitizers, which see only whole allocations: gives every buffer its own, without
     * padding between rows. */
    bool tight_buffers;
    /* The executor loads no kernels ahead. That takes the capture of a graph, during which other
     * threads cannot wait for the whole device. */
    bool shared_with_caller;
    /* Unless 0, the executor starts a batch once it has this many files. For a caller who has only
     * a few times as many on their way, and whose next ones wait for these. */
    int batch_files;
};

/* Takes some tenths of a second the first time. Fails with CUIMG_ERROR_NO_DEVICE. */
struct gpu *gpu_open(const struct gpu_options *options, cuimg_error *error);
void gpu_close(struct gpu *gpu);

/* As much of `wanted` as can be had now. All of it if the device does not tell. */
uint64_t gpu_available_memory(const struct gpu *gpu, uint64_t wanted);

/* As cpu_rows, from host memory to the host's or the device's, in bands where the budget demands
 * them. */
struct row_source *gpu_rows(struct gpu *gpu, const struct plan *plan, struct row_source *input,
                            struct timing *timing, cuimg_error *error);

/* Takes files in batches. The arguments must outlive the executor. */
struct executor *gpu_executor_create(struct gpu *gpu, struct timing *timing, cuimg_error *error);

/* A plan for pixels that are on the device already. All of its memory is the caller's, and what is
 * not pixels has DEVICE_ALIGNMENT. */
struct plan_run {
    const struct plan *plan;
    struct view in, out;
    uint8_t *tables;    /* plan_tables_size() bytes, often 0, which gpu_send_tables() has filled */
    uint8_t *workspace; /* gpu_workspace_size() bytes, often 0 */
};

size_t plan_tables_size(const struct plan *plan);
size_t gpu_workspace_size(const struct gpu *gpu, const struct plan *plan);

/* These two only queue work on `stream`, a cudaStream_t. */
bool gpu_send_tables(const struct gpu *gpu, void *stream, const struct plan *plan, uint8_t *tables,
                     cuimg_error *error);
bool gpu_run_plan(const struct gpu *gpu, void *stream, const struct plan_run *run,
                  cuimg_error *error);

/* A plan whose tables are on a device, to be run on pixels that are there already. It never
 * changes, so threads and streams can share one. `plan` must outlive it. */
struct device_plan;

struct device_plan *device_plan_create(int device, const struct plan *plan, cuimg_error *error);
void device_plan_destroy(struct device_plan *device_plan);

/* The device memory that one run needs for what lies between its operations; often 0. */
size_t device_plan_workspace_size(const struct device_plan *device_plan);

/* Only queues work on `stream`, a cudaStream_t. `workspace` has DEVICE_ALIGNMENT. */
bool device_plan_run(const struct device_plan *device_plan, const struct view *in,
                     const struct view *out, void *workspace, void *stream, cuimg_error *error);
