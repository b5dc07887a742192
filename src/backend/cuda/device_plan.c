/* Runs a plan on the caller's own device memory and stream. */
#include "backend/cuda/queue.h"
#include "backend/cuda/tables.h"

/* The workspace holds two images that the operations alternate between, then a survey's state. */
struct device_plan {
    struct gpu_options device;
    const struct plan *plan;
    void **tables;
    size_t image_sizes[2], state_size;
};

static void grow_to(size_t *size, size_t needed) {
    *size = (size_t)max64((int64_t)*size, round_up((int64_t)needed, DEVICE_ALIGNMENT));
}

struct device_plan *device_plan_create(int device, const struct plan *plan, cuimg_error *error) {
    struct gpu *gpu = gpu_open(&(struct gpu_options){.index = device}, error);
    if (!gpu)
        return NULL;
    struct device_plan result = {.device = gpu->options, .plan = plan};
    gpu_close(gpu);
    for (int i = 0; i < plan->count; i++) {
        grow_to(&result.state_size, plan->ops[i].state_size);
        if (i < plan->count - 1)
            grow_to(&result.image_sizes[i % 2],
                    device_image_size(&result.device, plan->ops[i].out));
    }
    int previous;
    if (device_enter(&result.device, &previous, error))
        result.tables = upload_tables(plan, error);
    device_leave(previous);
    struct device_plan *device_plan = result.tables ? allocate(1, sizeof result, error) : NULL;
    if (device_plan)
        *device_plan = result;
    else
        free_tables(result.tables, plan);
    return device_plan;
}

void device_plan_destroy(struct device_plan *device_plan) {
    if (device_plan)
        free_tables(device_plan->tables, device_plan->plan);
    free(device_plan);
}

size_t device_plan_workspace_size(const struct device_plan *device_plan) {
    return device_plan->image_sizes[0] + device_plan->image_sizes[1] + device_plan->state_size;
}

static bool queue_plan(const struct device_plan *device_plan, const struct view *in,
                       const struct view *out, uint8_t *workspace, struct queue *queue,
                       cuimg_error *error) {
    const struct plan *plan = device_plan->plan;
    const size_t *sizes = device_plan->image_sizes;
    if (plan->count == 0)
        return queue_copy_rows(queue, out, in, row_bytes(plan->in), cudaMemcpyDeviceToDevice,
                               error);
    struct task task = {.out = *in};
    for (int i = 0; i < plan->count; i++) {
        const struct op *op = &plan->ops[i];
        task.in = task.out;
        task.out = i == plan->count - 1 ? *out
                                        : whole_view(op->out, workspace + (i % 2 ? sizes[0] : 0),
                                                     device_pitch(&device_plan->device, op->out));
        task.tables = device_plan->tables[i];
        task.state = op->state_size ? workspace + sizes[0] + sizes[1] : NULL;
        if (!queue_survey(queue, op, &task, NULL, 1, error) ||
            !queue_op(queue, op, &task, NULL, 1, error))
            return false;
    }
    return true;
}

bool device_plan_run(const struct device_plan *device_plan, const struct view *in,
                     const struct view *out, void *workspace, void *stream, cuimg_error *error) {
    struct queue queue = {.stream = stream};
    int previous;
    const bool ok = device_enter(&device_plan->device, &previous, error) &&
                    queue_plan(device_plan, in, out, workspace, &queue, error);
    device_leave(previous);
    return ok;
}
