#include "backend/cuda/queue.h"

struct lap {
    const char *stage;
    cudaEvent_t start, end;
};

bool queue_create(struct queue *queue, struct timing *timing, cuimg_error *error) {
    *queue = (struct queue){.timing = timing};
    return cuda_ok(cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking),
                   "creating a stream", error);
}

static struct lap *laps_end(const struct queue *queue) {
    return (struct lap *)(queue->laps.data + queue->laps.size);
}

static void drop_laps(struct queue *queue) {
    for (; queue->laps.size > 0; queue->laps.size -= sizeof(struct lap)) {
        const struct lap *lap = laps_end(queue) - 1;
        if (lap->start)
            (void)cudaEventDestroy(lap->start);
        if (lap->end)
            (void)cudaEventDestroy(lap->end);
    }
}

void queue_destroy(struct queue *queue) {
    drop_laps(queue);
    buffer_free(&queue->laps);
    if (queue->stream)
        (void)cudaStreamDestroy(queue->stream);
    queue->stream = NULL;
}

static bool record(const struct queue *queue, cudaEvent_t *event, cuimg_error *error) {
    return cuda_ok(cudaEventCreate(event), "creating an event", error) &&
           cuda_ok(cudaEventRecord(*event, queue->stream), "recording an event", error);
}

bool queue_begin_stage(struct queue *queue, const char *stage, cuimg_error *error) {
    const struct lap lap = {.stage = stage};
    return !queue->timing || (buffer_append(&queue->laps, &lap, sizeof lap, error) &&
                              record(queue, &laps_end(queue)[-1].start, error));
}

bool queue_end_stage(struct queue *queue, cuimg_error *error) {
    return !queue->timing || record(queue, &laps_end(queue)[-1].end, error);
}

static const char *copy_stage(enum cudaMemcpyKind direction) {
    return direction == cudaMemcpyHostToDevice     ? "upload"
           : direction == cudaMemcpyDeviceToDevice ? "band overlap"
                                                   : "download";
}

bool queue_copy(struct queue *queue, void *to, const void *from, size_t size,
                enum cudaMemcpyKind direction, cuimg_error *error) {
    const char *stage = copy_stage(direction);
    return queue_begin_stage(queue, stage, error) &&
           cuda_ok(cudaMemcpyAsync(to, from, size, direction, queue->stream), stage, error) &&
           queue_end_stage(queue, error);
}

bool queue_copy_rows(struct queue *queue, const struct view *to, const struct view *from,
                     int64_t row_size, enum cudaMemcpyKind direction, cuimg_error *error) {
    /* CUDA does not see this by itself, and copies rows that are not aligned one by one. */
    if (to->pitch == row_size && from->pitch == row_size)
        return queue_copy(queue, to->data, view_row(from, to->rows.first),
                          (size_t)(row_size * row_count(to->rows)), direction, error);
    /* A two-dimensional copy takes no pitch beyond this (cudaDeviceProp.memPitch). */
    if (max64(to->pitch, from->pitch) > INT32_MAX) {
        bool ok = true;
        for (int64_t y = to->rows.first; ok && y < to->rows.end; y++)
            ok = queue_copy(queue, view_row(to, y), view_row(from, y), (size_t)row_size, direction,
                            error);
        return ok;
    }
    const char *stage = copy_stage(direction);
    return queue_begin_stage(queue, stage, error) &&
           cuda_ok(cudaMemcpy2DAsync(to->data, (size_t)to->pitch, view_row(from, to->rows.first),
                                     (size_t)from->pitch, (size_t)row_size,
                                     (size_t)row_count(to->rows), direction, queue->stream),
                   stage, error) &&
           queue_end_stage(queue, error);
}

static bool queue_launcher(struct queue *queue, launcher *launch_kernels, const struct op *op,
                           const struct task *tasks, const struct task *device_tasks, int count,
                           cuimg_error *error) {
    const struct launch launch = {queue->stream, op->in.layout, op->out.layout, op->params,
                                  count,         tasks,         device_tasks};
    struct span range;
    span_begin(&range, NULL, op->step);
    const bool ok = queue_begin_stage(queue, op->step, error) &&
                    launch_ok(launch_kernels(&launch), error) && queue_end_stage(queue, error);
    span_end(&range);
    return ok;
}

bool queue_clear(struct queue *queue, void *memory, size_t size, cuimg_error *error) {
    return cuda_ok(cudaMemsetAsync(memory, 0, size, queue->stream), "clearing memory", error);
}

bool queue_op(struct queue *queue, const struct op *op, const struct task *tasks,
              const struct task *device_tasks, int count, bool first_band, cuimg_error *error) {
    const struct survey *survey = first_band ? op->kind->survey : NULL;
    return (!survey || queue_launcher(queue, survey->gpu, op, tasks, device_tasks, count, error)) &&
           queue_launcher(queue, op->kind->gpu, op, tasks, device_tasks, count, error);
}

bool queue_rehearse(struct queue *queue, work_queuer *queue_work, const void *context,
                    cuimg_error *error) {
    const char *action = "loading the kernels";
    if (!cuda_ok(cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeRelaxed), action,
                 error))
        return false;
    const bool queued = queue_work(context, queue, error);
    cudaGraph_t record = NULL;
    const cudaError_t ended = cudaStreamEndCapture(queue->stream, &record);
    if (record)
        (void)cudaGraphDestroy(record);
    return queued && cuda_ok(ended, action, error);
}

static bool report_lap(const struct queue *queue, const struct lap *lap, cuimg_error *error) {
    float milliseconds;
    if (!cuda_ok(cudaEventElapsedTime(&milliseconds, lap->start, lap->end), "timing", error))
        return false;
    timing_add(queue->timing, lap->stage, milliseconds * 1e-3);
    return true;
}

bool queue_wait(struct queue *queue, cuimg_error *error) {
    bool ok = cuda_ok(cudaStreamSynchronize(queue->stream), "running the kernels", error);
    for (size_t at = 0; ok && at < queue->laps.size; at += sizeof(struct lap))
        ok = report_lap(queue, (const struct lap *)(queue->laps.data + at), error);
    drop_laps(queue);
    return ok;
}
