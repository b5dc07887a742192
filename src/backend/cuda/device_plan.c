/* Runs a plan on the caller's own device memory and stream. */
#include "backend/cuda/streams.h"
#include "backend/cuda/tables.h"
#include "backend/cuda/workspace.h"

struct device_plan {
    struct gpu *gpu;
    const struct plan *plan;
    uint8_t *tables;
};

size_t gpu_workspace_size(const struct gpu *gpu, const struct plan *plan) {
    return workspace_size(
        &(struct workspace){.device = &gpu->options, .plan = plan, .result = &(struct view){0}});
}

struct attempt {
    const struct gpu *gpu;
    struct plan_run run;
    bool is_rehearsal;
};

static bool queue_run(const void *context, struct queue *queue, cuimg_error *error) {
    const struct attempt *attempt = context;
    const struct plan_run *run = &attempt->run;
    const struct plan *plan = run->plan;
    if (plan->count == 0)
        return queue_copy_rows(queue, &run->out, &run->in, row_bytes(plan->in),
                               cudaMemcpyDeviceToDevice, error);
    struct workspace workspace = {
        .device = &attempt->gpu->options, .plan = plan, .result = &run->out};
    struct arena arena = {.memory = run->workspace, .capacity = workspace_size(&workspace)};
    struct task task = {.out = run->in};
    for (int i = 0; i < plan->count; i++) {
        if (!place_task(&workspace, &arena, i, task.out, &task,
                        attempt->is_rehearsal ? NULL : queue, error))
            return false;
        task.tables = tables_of_op(plan, run->tables, i);
        if (!queue_op(queue, &plan->ops[i], &task, NULL, 1, true, error))
            return false;
    }
    return true;
}

bool gpu_run_plan(const struct gpu *gpu, void *stream, const struct plan_run *run,
                  cuimg_error *error) {
    if (!device_enter(gpu, error))
        return false;
    const bool ok =
        queue_run(&(struct attempt){gpu, *run, false}, &(struct queue){.stream = stream}, error);
    device_leave();
    return ok;
}

/* The rows' alignment chooses among kernels. No address here is ever read. */
static bool load_kernels(const struct device_plan *device_plan, struct queue *queue,
                         cuimg_error *error) {
    const struct gpu_options *device = &device_plan->gpu->options;
    const struct plan *plan = device_plan->plan;
    static _Alignas(DEVICE_ALIGNMENT) uint8_t nowhere[DEVICE_ALIGNMENT];
    bool ok = true;
    for (int offset = 16; ok && plan->count > 0 && offset > 0; offset /= 2) {
        const struct plan_run run = {
            plan,
            device_view(device, plan->in,
                        nowhere + max64(offset, sample_bytes(plan->in.layout.type))),
            device_view(device, plan->out,
                        nowhere + max64(offset, sample_bytes(plan->out.layout.type))),
            device_plan->tables, nowhere};
        ok =
            queue_rehearse(queue, queue_run, &(struct attempt){device_plan->gpu, run, true}, error);
    }
    return ok;
}

static bool prepare(struct device_plan *device_plan, cuimg_error *error) {
    struct queue queue;
    const bool ok = queue_create(&queue, NULL, error) &&
                    upload_tables(&queue, device_plan->plan, &device_plan->tables, error) &&
                    queue_wait(&queue, error) && load_kernels(device_plan, &queue, error);
    queue_destroy(&queue);
    return ok;
}

struct device_plan *device_plan_create(int device, const struct plan *plan, cuimg_error *error) {
    struct device_plan *device_plan = allocate(1, sizeof *device_plan, error);
    if (!device_plan)
        return NULL;
    struct gpu *gpu = gpu_open(&(struct gpu_options){.index = device}, error);
    *device_plan = (struct device_plan){.gpu = gpu, .plan = plan};
    bool ok = gpu && device_enter(gpu, error);
    if (ok) {
        ok = prepare(device_plan, error);
        device_leave();
    }
    if (ok)
        return device_plan;
    device_plan_destroy(device_plan);
    return NULL;
}

void device_plan_destroy(struct device_plan *device_plan) {
    if (!device_plan)
        return;
    if (device_plan->tables)
        gpu_free(device_plan->gpu, device_plan->tables, NULL);
    gpu_close(device_plan->gpu);
    free(device_plan);
}

size_t device_plan_workspace_size(const struct device_plan *device_plan) {
    return gpu_workspace_size(device_plan->gpu, device_plan->plan);
}

bool device_plan_run(const struct device_plan *device_plan, const struct view *in,
                     const struct view *out, void *workspace, void *stream, cuimg_error *error) {
    const struct plan_run run = {device_plan->plan, *in, *out, device_plan->tables, workspace};
    return gpu_run_plan(device_plan->gpu, stream, &run, error);
}
