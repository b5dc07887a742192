/* Runs a plan on the caller's own device memory and stream. */
#include "backend/cuda/tables.h"
#include "backend/cuda/workspace.h"

struct device_plan {
    struct gpu *gpu;
    const struct plan *plan;
    void **tables;
    size_t workspace_size;
};

struct run {
    const struct device_plan *device_plan;
    struct view in, out;
    uint8_t *workspace;
    bool is_rehearsal;
};

static bool queue_run(const void *context, struct queue *queue, cuimg_error *error) {
    const struct run *run = context;
    const struct device_plan *device_plan = run->device_plan;
    const struct plan *plan = device_plan->plan;
    if (plan->count == 0)
        return queue_copy_rows(queue, &run->out, &run->in, row_bytes(plan->in),
                               cudaMemcpyDeviceToDevice, error);
    struct workspace workspace = {
        .device = &device_plan->gpu->options, .plan = plan, .result = &run->out};
    struct arena arena = {.memory = run->workspace, .capacity = device_plan->workspace_size};
    struct task task = {.out = run->in};
    for (int i = 0; i < plan->count; i++) {
        if (!place_task(&workspace, &arena, i, task.out, &task, run->is_rehearsal ? NULL : queue,
                        error))
            return false;
        task.tables = device_plan->tables[i];
        if (!queue_op(queue, &plan->ops[i], &task, NULL, 1, true, error))
            return false;
    }
    return true;
}

/* The rows' alignment chooses among kernels. No address here is ever read. */
static bool load_kernels(const struct device_plan *device_plan, cuimg_error *error) {
    const struct gpu_options *device = &device_plan->gpu->options;
    const struct plan *plan = device_plan->plan;
    static _Alignas(DEVICE_ALIGNMENT) uint8_t nowhere[DEVICE_ALIGNMENT];
    struct queue queue;
    bool ok = queue_create(&queue, NULL, error);
    for (int offset = 16; ok && plan->count > 0 && offset > 0; offset /= 2) {
        const struct run run = {
            device_plan,
            device_view(device, plan->in,
                        nowhere + max64(offset, sample_bytes(plan->in.layout.type))),
            device_view(device, plan->out,
                        nowhere + max64(offset, sample_bytes(plan->out.layout.type))),
            nowhere, true};
        ok = queue_rehearse(&queue, queue_run, &run, error);
    }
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
        device_plan->workspace_size = workspace_size(&(struct workspace){
            .device = &gpu->options, .plan = plan, .result = &(struct view){0}});
        device_plan->tables = upload_tables(plan, error);
        ok = device_plan->tables && load_kernels(device_plan, error);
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
    const bool entered = device_plan->tables && device_enter(device_plan->gpu, &(cuimg_error){0});
    free_tables(device_plan->tables, device_plan->plan);
    if (entered)
        device_leave();
    gpu_close(device_plan->gpu);
    free(device_plan);
}

size_t device_plan_workspace_size(const struct device_plan *device_plan) {
    return device_plan->workspace_size;
}

bool device_plan_run(const struct device_plan *device_plan, const struct view *in,
                     const struct view *out, void *workspace, void *stream, cuimg_error *error) {
    if (!device_enter(device_plan->gpu, error))
        return false;
    const struct run run = {device_plan, *in, *out, workspace, false};
    const bool ok = queue_run(&run, &(struct queue){.stream = stream}, error);
    device_leave();
    return ok;
}
