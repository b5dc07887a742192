#include "backend/cuda/workspace.h"

static bool is_elsewhere(const struct workspace *workspace, int index) {
    return workspace->result && index == workspace->plan->count - 1;
}

static size_t buffer_size(const struct workspace *workspace, int buffer) {
    const int index = buffer - FIRST_OUTPUT;
    if (index < 0)
        return buffer == DECODER_SCRATCH ? workspace->decoder_scratch : workspace->decoded_size;
    if (index == workspace->plan->count)
        return workspace->encoder_scratch;
    return is_elsewhere(workspace, index)
               ? 0
               : device_image_size(workspace->device, workspace->plan->ops[index].out);
}

static size_t region_size(const struct workspace *workspace, int parity) {
    int64_t size = 0;
    for (int buffer = parity; buffer <= FIRST_OUTPUT + workspace->plan->count; buffer += 2)
        size = max64(size, (int64_t)buffer_size(workspace, buffer));
    return arena_share_size((size_t)size);
}

size_t workspace_size(const struct workspace *workspace) {
    size_t size = region_size(workspace, 0) + region_size(workspace, 1);
    for (int i = 0; i < workspace->plan->count; i++)
        size += arena_share_size(workspace->plan->ops[i].state_size);
    return size;
}

uint8_t *workspace_take(struct workspace *workspace, struct arena *arena, int buffer,
                        cuimg_error *error) {
    if (arena->tight)
        return arena_take(arena, buffer_size(workspace, buffer), error);
    uint8_t **region = &workspace->regions[buffer % 2];
    if (!*region)
        *region = arena_take(arena, region_size(workspace, buffer % 2), error);
    return *region;
}

bool place_task(struct workspace *workspace, struct arena *arena, int index, struct view in,
                struct task *task, struct queue *queue, cuimg_error *error) {
    const struct op *op = &workspace->plan->ops[index];
    *task = (struct task){.in = in};
    task->out = is_elsewhere(workspace, index)
                    ? *workspace->result
                    : device_view(workspace->device, op->out,
                                  workspace_take(workspace, arena, FIRST_OUTPUT + index, error));
    if (!task->out.data || op->state_size == 0)
        return task->out.data;
    task->state = arena_take(arena, op->state_size, error);
    return task->state && (!queue || queue_clear(queue, task->state, op->state_size, error));
}
