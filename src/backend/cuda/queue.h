/* A CUDA stream whose work is checked and, on request, timed on the device. */
#pragma once

#include "backend/cuda/device.h"

struct queue {
    cudaStream_t stream;
    struct timing *timing;
    struct buffer laps; /* the timed work since the last queue_wait() */
};

/* One that is all zero can be destroyed too. */
bool queue_create(struct queue *queue, struct timing *timing, cuimg_error *error);
void queue_destroy(struct queue *queue);

/* What is queued between these two counts towards `stage`. */
bool queue_begin_stage(struct queue *queue, const char *stage, cuimg_error *error);
bool queue_end_stage(struct queue *queue, cuimg_error *error);

bool queue_copy(struct queue *queue, void *to, const void *from, size_t size,
                enum cudaMemcpyKind direction, cuimg_error *error);
/* Copies the rows of `to` from a view that has them. */
bool queue_copy_rows(struct queue *queue, const struct view *to, const struct view *from,
                     int64_t row_size, enum cudaMemcpyKind direction, cuimg_error *error);

bool queue_clear(struct queue *queue, void *memory, size_t size, cuimg_error *error);

/* One operation on `count` tasks. With `first_band` its survey, if it has one, goes before it,
 * which needs the tasks' states to have been cleared. */
bool queue_op(struct queue *queue, const struct op *op, const struct task *tasks,
              const struct task *device_tasks, int count, bool first_band, cuimg_error *error);

/* CUDA loads a kernel at its first launch, and for that waits until the device is idle, holding up
 * every thread. This loads all that `queue_work` launches, and runs none. The queue is not timed.
 */
typedef bool work_queuer(const void *context, struct queue *queue, cuimg_error *error);
bool queue_rehearse(struct queue *queue, work_queuer *queue_work, const void *context,
                    cuimg_error *error);

/* Waits for all that is queued, and adds its times to the timing. */
bool queue_wait(struct queue *queue, cuimg_error *error);
