/* The band planner's back end for a GPU: one image, from host memory to the host's or the device's.
 */
#include <inttypes.h>

#include "backend/cuda/tables.h"
#include "plan/bands.h"

enum {
    /* Fills the largest GPU, and keeps each launch far from a desktop's watchdog. */
    MAX_BAND_BYTES = 64 << 20,
    /* How much of a decoder's output waits on the host for its upload. */
    STAGING_BYTES = 4 << 20,
    /* Shorter rows get no padding, so that one copy can take them all. */
    SHORT_ROW_BYTES = 4096,
};

struct gpu_backend {
    struct band_backend backend;
    const struct plan *plan;
    struct queue queue;
    uint8_t *tables;
    struct buffer staging;
    void *states[]; /* of each operation, once its survey is queued */
};

static void *allocate_window(struct band_backend *backend, size_t size, cuimg_error *error) {
    return device_allocate(size, error);
}

static void release_window(struct band_backend *backend, void *memory) {
    (void)cudaFree(memory);
}

static bool load_through_staging(struct gpu_backend *gpu, struct row_source *source,
                                 const struct view *to, cuimg_error *error) {
    const int64_t row_size = row_bytes(source->shape);
    const int64_t step = clamp64(STAGING_BYTES / row_size, 1, row_count(to->rows));
    bool ok = buffer_reserve(&gpu->staging, (size_t)(step * row_size), error);
    struct view staged = whole_view(source->shape, gpu->staging.data, row_size);
    for (int64_t y = to->rows.first; ok && y < to->rows.end; y += step) {
        staged.rows = make_rows(y, min64(y + step, to->rows.end));
        const struct view part = view_band(to, staged.rows);
        struct span span;
        span_begin(&span, gpu->queue.timing, "decode");
        ok = source->read(source, &staged, error);
        span_end(&span);
        /* A copy from pageable memory has left that memory by the time the call returns. */
        ok = ok &&
             queue_copy_rows(&gpu->queue, &part, &staged, row_size, cudaMemcpyHostToDevice, error);
    }
    return ok;
}

static bool load(struct band_backend *backend, struct row_source *source, const struct view *to,
                 cuimg_error *error) {
    struct gpu_backend *gpu = (struct gpu_backend *)backend;
    if (!source->resident.data)
        return load_through_staging(gpu, source, to, error);
    return queue_copy_rows(&gpu->queue, to, &source->resident, row_bytes(source->shape),
                           cudaMemcpyHostToDevice, error);
}

static bool copy(struct band_backend *backend, const struct view *to, const struct view *from,
                 int64_t row_size, cuimg_error *error) {
    return queue_copy_rows(&((struct gpu_backend *)backend)->queue, to, from, row_size,
                           cudaMemcpyDeviceToDevice, error);
}

static bool deliver(struct band_backend *backend, const struct view *to, const struct view *from,
                    int64_t row_size, cuimg_error *error) {
    struct queue *queue = &((struct gpu_backend *)backend)->queue;
    return queue_copy_rows(queue, to, from, row_size, cudaMemcpyDefault, error) &&
           queue_wait(queue, error);
}

static bool run(struct band_backend *backend, int index, const struct view *in,
                const struct view *out, cuimg_error *error) {
    struct gpu_backend *gpu = (struct gpu_backend *)backend;
    const struct op *op = &gpu->plan->ops[index];
    struct task task = {*in, *out, tables_of_op(gpu->plan, gpu->tables, index), gpu->states[index]};
    const bool first_band = op->state_size > 0 && !task.state;
    if (first_band) {
        task.state = gpu->states[index] = device_allocate(op->state_size, error);
        if (!task.state || !queue_clear(&gpu->queue, task.state, op->state_size, error))
            return false;
    }
    return queue_op(&gpu->queue, op, &task, NULL, 1, first_band, error);
}

static void destroy(struct band_backend *backend) {
    struct gpu_backend *gpu = (struct gpu_backend *)backend;
    for (int i = 0; i < gpu->plan->count; i++)
        if (gpu->states[i])
            (void)cudaFree(gpu->states[i]);
    if (gpu->tables)
        (void)cudaFree(gpu->tables);
    queue_destroy(&gpu->queue);
    buffer_free(&gpu->staging);
    free(gpu);
}

/* Halves the bands until they fit the budget. */
static bool fit_bands(const struct gpu *device, const struct plan *plan, struct band_sizes *sizes,
                      cuimg_error *error) {
    uint64_t budget = device->options.memory_budget;
    uint64_t fixed = 0, needed = 0;
    for (int i = 0; i < plan->count; i++)
        fixed += plan->ops[i].tables_size + plan->ops[i].state_size;
    const bool thin = min64(row_bytes(plan->in), row_bytes(plan->out)) < SHORT_ROW_BYTES;
    for (int64_t bytes = MAX_BAND_BYTES; bytes > 0; bytes /= 2) {
        *sizes = (struct band_sizes){bytes, thin ? 1 : device_pitch_alignment(&device->options), 0};
        needed = fixed + bands_memory(plan, sizes);
        /* Asking is slow, and small images are quick. */
        if (bytes == MAX_BAND_BYTES && needed > STAGING_BYTES &&
            !fit_budget_to_free_memory(device, &budget, error))
            return false;
        if (needed <= budget)
            return true;
    }
    return fail_with_remedy(error, CUIMG_REMEDY_MORE_GPU_MEMORY, CUIMG_ERROR_DEVICE_MEMORY,
                            "out of GPU memory: even in bands these steps need %" PRIu64
                            " bytes, and the budget is %" PRIu64,
                            needed, budget);
}

static struct row_source *open_bands(const struct gpu *device, const struct plan *plan,
                                     struct row_source *input, struct timing *timing,
                                     cuimg_error *error) {
    struct gpu_backend *gpu =
        allocate_zeroed(1, sizeof *gpu + (size_t)plan->count * sizeof(void *), error);
    if (!gpu)
        return NULL;
    *gpu = (struct gpu_backend){.backend = {.allocate = allocate_window,
                                            .release = release_window,
                                            .load = load,
                                            .copy = copy,
                                            .deliver = deliver,
                                            .run = run,
                                            .destroy = destroy},
                                .plan = plan};
    if (fit_bands(device, plan, &gpu->backend.sizes, error) &&
        queue_create(&gpu->queue, timing, error) &&
        upload_tables(&gpu->queue, plan, &gpu->tables, error))
        return bands_open(plan, input, &gpu->backend, error);
    destroy(&gpu->backend);
    return NULL;
}

/* The bands, with the right device current around each call. */
struct device_rows {
    struct row_source rows;
    struct row_source *bands;
    const struct gpu *gpu;
};

static bool read_on_device(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct device_rows *rows = (struct device_rows *)source;
    if (!device_enter(rows->gpu, error))
        return false;
    const bool ok = rows->bands->read(rows->bands, band, error);
    device_leave();
    return ok;
}

static void close_on_device(struct row_source *source) {
    struct device_rows *rows = (struct device_rows *)source;
    const bool entered = device_enter(rows->gpu, &(cuimg_error){0});
    rows_close(rows->bands);
    if (entered)
        device_leave();
    free(rows);
}

struct row_source *gpu_rows(struct gpu *gpu, const struct plan *plan, struct row_source *input,
                            struct timing *timing, cuimg_error *error) {
    struct device_rows *rows = allocate(1, sizeof *rows, error);
    if (!rows)
        return NULL;
    *rows = (struct device_rows){
        {.shape = plan->out, .read = read_on_device, .close = close_on_device}, NULL, gpu};
    if (device_enter(gpu, error)) {
        rows->bands = open_bands(gpu, plan, input, timing, error);
        device_leave();
    }
    if (rows->bands)
        return &rows->rows;
    free(rows);
    return NULL;
}
