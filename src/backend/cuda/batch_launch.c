/* Places a batch's buffers, describes them to the device, and queues decoding, the operations and
 * encoding. Entries whose plans differ only in size form a group, which shares each launch. */
#include <string.h>

#include "backend/cuda/batch.h"
#include "kernels/png/decode.h"
#include "kernels/png/encode.h"

/* What the kernels are told, on the host or on the device. */
struct descriptions {
    struct decode_image *decodes;
    struct encode_image *encodes;
    /* Group after group: the first operation of every member, then the second, and so on. */
    struct task *tasks;
};

struct staging {
    struct gpu_batch *batch;
    struct descriptions host, device;
    size_t decode_count, encode_count, task_count;
    size_t output_bound;
};

struct group {
    struct entry *entries;
    int count;
    size_t first_task;
};

/* Within a class, sides differ by less than a factor of two. */
static int size_class(int64_t side) {
    return __builtin_clzll((unsigned long long)side);
}

static int compare_numbers(uintptr_t a, uintptr_t b) {
    return (a > b) - (a < b);
}

static int compare_ops(const struct op *a, const struct op *b) {
    const uintptr_t keys[][2] = {
        {(uintptr_t)a->kind, (uintptr_t)b->kind},
        {(uintptr_t)size_class(a->out.width), (uintptr_t)size_class(b->out.width)},
        {(uintptr_t)size_class(a->out.height), (uintptr_t)size_class(b->out.height)},
        {a->params_size, b->params_size},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return compare_numbers(keys[i][0], keys[i][1]);
    int order = memcmp(&a->in.layout, &b->in.layout, sizeof a->in.layout);
    if (order == 0)
        order = memcmp(&a->out.layout, &b->out.layout, sizeof a->out.layout);
    return order == 0 && a->params_size ? memcmp(a->params, b->params, a->params_size) : order;
}

/* 0 for two entries of one group. */
static int compare_groups(const struct entry *first, const struct entry *second) {
    const struct plan *a = first->conversion.plan, *b = second->conversion.plan;
    int order = a->count - b->count;
    for (int i = 0; a != b && order == 0 && i < a->count; i++)
        order = compare_ops(&a->ops[i], &b->ops[i]);
    return order;
}

/* Entries that share a plan become neighbours, and so share its tables. */
static int compare_entries(const void *first, const void *second) {
    const struct entry *a = first, *b = second;
    const int order = compare_groups(a, b);
    return order ? order
                 : compare_numbers((uintptr_t)a->conversion.plan, (uintptr_t)b->conversion.plan);
}

static void sort_entries(struct gpu_batch *batch) {
    int kept = 0;
    for (int i = 0; i < batch->count; i++)
        if (batch->entries[i].job)
            batch->entries[kept++] = batch->entries[i];
    batch->count = kept;
    if (kept > 0)
        qsort(batch->entries, (size_t)kept, sizeof *batch->entries, compare_entries);
}

/* Moves on from one group, or from all zeros, to the next. False after the last. */
static bool next_group(const struct gpu_batch *batch, struct group *group) {
    struct entry *first = group->count ? group->entries + group->count : batch->entries;
    if (group->count)
        group->first_task += (size_t)group->count * (size_t)group->entries->conversion.plan->count;
    const int left = batch->count - (int)(first - batch->entries);
    group->entries = first;
    group->count = 0;
    while (group->count < left && compare_groups(first, first + group->count) == 0)
        group->count++;
    return group->count > 0;
}

static void *send(struct gpu_batch *batch, const void *data, size_t size, cuimg_error *error) {
    void *address = arena_take(&batch->arena, size, error);
    return address && upload_bytes(batch->uploader, &batch->queue, address,
                                   (struct bytes){data, size}, error)
               ? address
               : NULL;
}

/* `regions` starts as two NULLs for each entry. */
static uint8_t *place_buffer(struct gpu_batch *batch, const struct entry *entry, int buffer,
                             uint8_t *regions[2], cuimg_error *error) {
    if (batch->arena.tight)
        return arena_take(&batch->arena, entry_buffer_size(entry, batch->device, buffer), error);
    uint8_t **region = &regions[buffer % 2];
    if (!*region)
        *region =
            arena_take(&batch->arena, entry_region_size(entry, batch->device, buffer % 2), error);
    return *region;
}

static struct view device_view(const struct gpu_batch *batch, struct shape shape, uint8_t *data) {
    return whole_view(shape, data, device_pitch(batch->device, shape));
}

/* This and the next two each carry entry->result on to the latest image. */
static bool place_input(struct staging *staging, struct entry *entry, uint8_t *regions[2],
                        cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    const struct shape shape = entry->conversion.plan->in;
    entry->result = device_view(batch, shape, entry->input);
    if (!entry->stream_size)
        return true;
    uint8_t *filtered = place_buffer(batch, entry, FILTERED_BUFFER, regions, error);
    entry->result.data =
        filtered ? place_buffer(batch, entry, PIXELS_BUFFER, regions, error) : NULL;
    staging->host.decodes[staging->decode_count++] = (struct decode_image){
        entry->input, filtered, entry->result, shape.layout, (uint32_t)entry->stream_size, {{0}}};
    return entry->result.data != NULL;
}

static bool place_ops(struct staging *staging, const struct group *group, int member,
                      uint8_t *regions[2], cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    struct entry *entry = &group->entries[member];
    const struct plan *plan = entry->conversion.plan;
    const bool plan_is_there = member > 0 && entry[-1].conversion.plan == plan;
    struct task *task = &staging->host.tasks[group->first_task + (size_t)member];
    for (int i = 0; i < plan->count; i++) {
        const struct op *op = &plan->ops[i];
        task += i ? group->count : 0;
        uint8_t *out = place_buffer(batch, entry, FIRST_OUTPUT_BUFFER + i, regions, error);
        if (!out)
            return false;
        *task = (struct task){.in = entry->result, .out = device_view(batch, op->out, out)};
        entry->result = task->out;
        if (op->tables_size)
            task->tables =
                plan_is_there ? task[-1].tables : send(batch, op->tables, op->tables_size, error);
        if (op->state_size)
            task->state = arena_take(&batch->arena, op->state_size, error);
        if ((op->tables_size && !task->tables) || (op->state_size && !task->state))
            return false;
    }
    return true;
}

static bool place_output(struct staging *staging, const struct entry *entry, uint8_t *regions[2],
                         cuimg_error *error) {
    if (!entry->device_encodes)
        return true;
    const struct shape shape = entry->conversion.plan->out;
    uint8_t *scratch =
        place_buffer(staging->batch, entry, entry_buffer_count(entry) - 1, regions, error);
    staging->host.encodes[staging->encode_count++] =
        (struct encode_image){entry->result, shape.layout, scratch, 0, {{0}}};
    staging->output_bound += png_encode_output_bound(shape);
    return scratch != NULL;
}

static bool place_entries(struct staging *staging, cuimg_error *error) {
    for (struct group group = {0}; next_group(staging->batch, &group);) {
        for (int member = 0; member < group.count; member++) {
            uint8_t *regions[2] = {NULL, NULL};
            if (!place_input(staging, &group.entries[member], regions, error) ||
                !place_ops(staging, &group, member, regions, error) ||
                !place_output(staging, &group.entries[member], regions, error))
                return false;
        }
    }
    return true;
}

static bool describe(struct staging *staging, cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    struct descriptions *host = &staging->host, *device = &staging->device;
    for (int i = 0; i < batch->count; i++)
        staging->task_count += (size_t)batch->entries[i].conversion.plan->count;
    host->decodes = allocate((size_t)batch->count, sizeof *host->decodes, error);
    host->encodes = allocate((size_t)batch->count, sizeof *host->encodes, error);
    host->tasks = allocate(staging->task_count, sizeof *host->tasks, error);
    if (!host->decodes || !host->encodes || !host->tasks || !place_entries(staging, error))
        return false;
    device->decodes =
        send(batch, host->decodes, staging->decode_count * sizeof *host->decodes, error);
    device->encodes =
        send(batch, host->encodes, staging->encode_count * sizeof *host->encodes, error);
    device->tasks = send(batch, host->tasks, staging->task_count * sizeof *host->tasks, error);
    batch->accepted = arena_take(&batch->arena, staging->decode_count, error);
    batch->output = arena_take(&batch->arena, staging->output_bound, error);
    batch->output_ends = arena_take(&batch->arena, staging->encode_count * sizeof(uint64_t), error);
    return device->decodes && device->encodes && device->tasks && batch->accepted &&
           batch->output && batch->output_ends;
}

static bool queue_decoding(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    const struct decode_batch images = {queue->stream, (int)staging->decode_count, NULL,
                                        staging->device.decodes, staging->batch->accepted};
    return images.count == 0 ||
           (queue_begin_stage(queue, "inflate", error) &&
            launch_ok(launch_png_inflate(&images), error) && queue_end_stage(queue, error) &&
            queue_begin_stage(queue, "unfilter", error) &&
            launch_ok(launch_png_unfilter(&images), error) && queue_end_stage(queue, error));
}

static bool queue_ops(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    for (struct group group = {0}; next_group(staging->batch, &group);) {
        const struct plan *plan = group.entries->conversion.plan;
        for (int i = 0; i < plan->count; i++) {
            const size_t first = group.first_task + (size_t)i * (size_t)group.count;
            const struct task *tasks = staging->host.tasks + first;
            const struct task *device_tasks = staging->device.tasks + first;
            if (!queue_survey(queue, &plan->ops[i], tasks, device_tasks, group.count, error) ||
                !queue_op(queue, &plan->ops[i], tasks, device_tasks, group.count, error))
                return false;
        }
    }
    return true;
}

static bool queue_encoding(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    const struct encode_batch images = {.stream = queue->stream,
                                        .count = (int)staging->encode_count,
                                        .images = staging->host.encodes,
                                        .device_images = staging->device.encodes,
                                        .output = batch->output,
                                        .output_ends = batch->output_ends};
    return images.count == 0 ||
           (queue_begin_stage(queue, "encode", error) &&
            launch_ok(launch_png_encode(&images), error) && queue_end_stage(queue, error));
}

static bool queue_stages(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    return queue_decoding(staging, queue, error) && queue_ops(staging, queue, error) &&
           queue_encoding(staging, queue, error);
}

/* CUDA loads a kernel at its first launch, and for that waits until the device is idle, holding up
 * every thread. Launches that are only recorded load a batch's before its slow first one runs. */
static bool rehearse(const struct staging *staging, cuimg_error *error) {
    struct queue *queue = &staging->batch->side_queue;
    const char *action = "loading the kernels";
    staging->batch->rehearsed = true;
    if (!cuda_ok(cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeRelaxed), action,
                 error))
        return false;
    const bool queued = queue_stages(staging, queue, error);
    cudaGraph_t record = NULL;
    const cudaError_t ended = cudaStreamEndCapture(queue->stream, &record);
    if (record)
        (void)cudaGraphDestroy(record);
    return queued && cuda_ok(ended, action, error);
}

bool batch_launch(struct gpu_batch *batch, cuimg_error *error) {
    sort_entries(batch);
    struct staging staging = {.batch = batch};
    const bool described = describe(&staging, error);
    const bool ok = uploader_flush(batch->uploader, &batch->queue, error) && described &&
                    (batch->rehearsed || rehearse(&staging, error)) &&
                    queue_stages(&staging, &batch->queue, error);
    free(staging.host.decodes);
    free(staging.host.encodes);
    free(staging.host.tasks);
    return ok;
}
