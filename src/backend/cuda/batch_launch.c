/* Places a batch's buffers, describes them to the device, and queues decoding, the operations and
 * encoding. Entries of one codec share its launches, and so do those whose plans differ only in
 * size. */
#include <string.h>

#include "backend/cuda/batch.h"

/* What the kernels are told, on the host or on the device. */
struct descriptions {
    struct decode_image *decodes; /* decoder after decoder */
    struct encode_image *encodes; /* likewise */
    /* Group after group: the first operation of every member, then the second, and so on. */
    struct task *tasks;
};

struct staging {
    struct gpu_batch *batch;
    struct entry *by_decoder[MAX_BATCH_ENTRIES]; /* the entries that have one */
    struct descriptions host, device;
    size_t task_count;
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

/* Each of these is 0 for two entries that can share a stage's launches. */
typedef int comparison(const struct entry *a, const struct entry *b);

static int compare_decoders(const struct entry *a, const struct entry *b) {
    return compare_numbers((uintptr_t)a->route.decoder, (uintptr_t)b->route.decoder);
}

static int compare_encoders(const struct entry *a, const struct entry *b) {
    return compare_numbers((uintptr_t)a->route.encoder, (uintptr_t)b->route.encoder);
}

static int compare_plans(const struct entry *first, const struct entry *second) {
    const struct plan *a = first->job->plan, *b = second->job->plan;
    int order = a->count - b->count;
    for (int i = 0; a != b && order == 0 && i < a->count; i++)
        order = compare_ops(&a->ops[i], &b->ops[i]);
    return order;
}

/* How many entries, from the first, compare as equal. */
static int group_size(struct entry *const *entries, int count, comparison *compare) {
    int size = 1;
    while (size < count && compare(entries[0], entries[size]) == 0)
        size++;
    return size;
}

static int compare_for_launch(const void *first, const void *second) {
    const struct entry *a = *(struct entry *const *)first, *b = *(struct entry *const *)second;
    const int order = compare_encoders(a, b);
    return order ? order : compare_plans(a, b);
}

static int compare_for_decoding(const void *first, const void *second) {
    return compare_decoders(*(struct entry *const *)first, *(struct entry *const *)second);
}

static void sort_entries(struct staging *staging) {
    struct gpu_batch *batch = staging->batch;
    int kept = 0;
    batch->decoded_count = batch->encoded_count = 0;
    for (struct entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (!entry->job)
            continue;
        batch->order[kept++] = entry;
        staging->task_count += (size_t)entry->job->plan->count;
        if (entry->route.decoder)
            staging->by_decoder[batch->decoded_count++] = entry;
    }
    batch->count = kept;
    qsort((void *)batch->order, (size_t)kept, sizeof(struct entry *), compare_for_launch);
    qsort((void *)staging->by_decoder, (size_t)batch->decoded_count, sizeof(struct entry *),
          compare_for_decoding);
    for (int i = 0; i < batch->decoded_count; i++)
        staging->by_decoder[i]->decoded_index = i;
}

static void *send(struct gpu_batch *batch, const void *data, size_t size, cuimg_error *error) {
    void *address = arena_take(&batch->arena, size, error);
    return address && upload_bytes(batch->uploader, &batch->queue, address,
                                   (struct bytes){data, size}, error)
               ? address
               : NULL;
}

/* One after another in the arena, so that they travel in few copies. Those of an entry that has
 * left may be gone from the host. */
static bool send_tables(struct gpu_batch *batch, cuimg_error *error) {
    for (int i = 0; i < batch->count; i++) {
        const struct plan *plan = batch->order[i]->job->plan;
        for (const struct op *op = plan->ops; op < plan->ops + plan->count; op++) {
            struct batch_tables *tables = op->tables_size ? batch_tables_of(batch, op) : NULL;
            if (tables && !tables->device)
                tables->device = send(batch, op->tables, op->tables_size, error);
            if (tables && !tables->device)
                return false;
        }
    }
    return true;
}

/* This and the next two each carry entry->result on to the latest image. */
static bool place_input(struct staging *staging, struct entry *entry, cuimg_error *error) {
    struct arena *arena = &staging->batch->arena;
    struct workspace *workspace = &entry->workspace;
    const struct shape shape = workspace->plan->in;
    entry->result = device_view(workspace->device, shape, entry->input);
    if (!entry->route.decoder)
        return true;
    uint8_t *scratch = workspace_take(workspace, arena, DECODER_SCRATCH, error);
    entry->result.data = scratch ? workspace_take(workspace, arena, DECODED_PIXELS, error) : NULL;
    staging->host.decodes[entry->decoded_index] =
        (struct decode_image){entry->input,
                              scratch,
                              entry->result,
                              shape.layout,
                              (uint32_t)entry->input_size,
                              entry->route.decode.settings};
    return entry->result.data != NULL;
}

/* `tasks` are this entry's, `stride` apart. */
static bool place_ops(struct gpu_batch *batch, struct entry *entry, struct task *tasks, int stride,
                      cuimg_error *error) {
    for (int i = 0; i < entry->job->plan->count; i++) {
        struct task *task = &tasks[(ptrdiff_t)i * stride];
        if (!place_task(&entry->workspace, &batch->arena, i, entry->result, task, &batch->queue,
                        error))
            return false;
        entry->result = task->out;
        const struct batch_tables *tables = batch_tables_of(batch, &entry->job->plan->ops[i]);
        task->tables = tables ? tables->device : NULL;
    }
    return true;
}

static bool place_output(struct staging *staging, struct entry *entry, cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    if (!entry->route.encoder)
        return true;
    const struct plan *plan = entry->job->plan;
    const struct encode_needs *needs = &entry->route.encode;
    uint8_t *scratch =
        workspace_take(&entry->workspace, &batch->arena, FIRST_OUTPUT + plan->count, error);
    entry->encoded_index = batch->encoded_count++;
    staging->host.encodes[entry->encoded_index] = (struct encode_image){
        entry->result, plan->out.layout, scratch, needs->output_bound, needs->settings};
    return scratch != NULL;
}

static bool place_entries(struct staging *staging, cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    struct task *tasks = staging->host.tasks;
    for (int first = 0, size; first < batch->count; first += size) {
        struct entry *const *group = batch->order + first;
        size = group_size(group, batch->count - first, compare_plans);
        for (int member = 0; member < size; member++)
            if (!place_input(staging, group[member], error) ||
                !place_ops(batch, group[member], tasks + member, size, error) ||
                !place_output(staging, group[member], error))
                return false;
        tasks += (ptrdiff_t)size * group[0]->job->plan->count;
    }
    return true;
}

static bool place_encoded(struct gpu_batch *batch, cuimg_error *error) {
    for (int first = 0, size; first < batch->count; first += size) {
        struct entry *const *group = batch->order + first;
        size = group_size(group, batch->count - first, compare_encoders);
        if (!group[0]->route.encoder)
            continue;
        size_t bound = 0;
        for (int member = 0; member < size; member++)
            bound += group[member]->route.encode.output_bound;
        const uint8_t *output = arena_take(&batch->arena, bound, error);
        if (!output)
            return false;
        for (int member = 0; member < size; member++)
            group[member]->encoded.data = output;
    }
    return true;
}

static bool describe(struct staging *staging, cuimg_error *error) {
    struct gpu_batch *batch = staging->batch;
    struct descriptions *host = &staging->host, *device = &staging->device;
    host->decodes = allocate((size_t)batch->count, sizeof *host->decodes, error);
    host->encodes = allocate((size_t)batch->count, sizeof *host->encodes, error);
    host->tasks = allocate(staging->task_count, sizeof *host->tasks, error);
    if (!host->decodes || !host->encodes || !host->tasks || !send_tables(batch, error) ||
        !place_entries(staging, error) || !place_encoded(batch, error))
        return false;
    const size_t decoded = (size_t)batch->decoded_count, encoded = (size_t)batch->encoded_count;
    device->decodes = send(batch, host->decodes, decoded * sizeof *host->decodes, error);
    device->encodes = send(batch, host->encodes, encoded * sizeof *host->encodes, error);
    device->tasks = send(batch, host->tasks, staging->task_count * sizeof *host->tasks, error);
    batch->accepted = arena_take(&batch->arena, decoded, error);
    batch->output_ends = arena_take(&batch->arena, encoded * sizeof(uint64_t), error);
    return device->decodes && device->encodes && device->tasks && batch->accepted &&
           batch->output_ends;
}

static bool queue_decoding(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    const struct gpu_batch *batch = staging->batch;
    for (int first = 0, size; first < batch->decoded_count; first += size) {
        struct entry *const *group = staging->by_decoder + first;
        size = group_size(group, batch->decoded_count - first, compare_decoders);
        const struct decode_batch images = {queue->stream, size, staging->host.decodes + first,
                                            staging->device.decodes + first,
                                            batch->accepted + first};
        if (!queue_begin_stage(queue, "GPU decode", error) ||
            !launch_ok(group[0]->route.decoder->launch(&images), error) ||
            !queue_end_stage(queue, error))
            return false;
    }
    return true;
}

static bool queue_ops(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    const struct gpu_batch *batch = staging->batch;
    ptrdiff_t task = 0;
    for (int first = 0, size; first < batch->count; first += size) {
        size = group_size(batch->order + first, batch->count - first, compare_plans);
        const struct plan *plan = batch->order[first]->job->plan;
        for (int i = 0; i < plan->count; i++, task += size)
            if (!queue_op(queue, &plan->ops[i], staging->host.tasks + task,
                          staging->device.tasks + task, size, true, error))
                return false;
    }
    return true;
}

static bool queue_encoding(const struct staging *staging, struct queue *queue, cuimg_error *error) {
    const struct gpu_batch *batch = staging->batch;
    for (int first = 0, size; first < batch->count; first += size) {
        const struct entry *entry = batch->order[first];
        size = group_size(batch->order + first, batch->count - first, compare_encoders);
        if (!entry->route.encoder)
            continue;
        const int index = entry->encoded_index;
        const struct encode_batch images = {queue->stream,
                                            size,
                                            staging->host.encodes + index,
                                            staging->device.encodes + index,
                                            (uint8_t *)entry->encoded.data,
                                            batch->output_ends + index};
        if (!queue_begin_stage(queue, "GPU encode", error) ||
            !launch_ok(entry->route.encoder->launch(&images), error) ||
            !queue_end_stage(queue, error))
            return false;
    }
    return true;
}

static bool queue_stages(const void *staging, struct queue *queue, cuimg_error *error) {
    return queue_decoding(staging, queue, error) && queue_ops(staging, queue, error) &&
           queue_encoding(staging, queue, error);
}

/* Results that belong in the caller's device memory, and that no operation has put there. */
static bool queue_copies(struct gpu_batch *batch, cuimg_error *error) {
    for (int i = 0; i < batch->count; i++) {
        const struct entry *entry = batch->order[i];
        const struct job *job = entry->job;
        if (job->destination->on_device && job->plan->count == 0 &&
            !queue_copy_rows(&batch->queue, &job->pixels, &entry->result, row_bytes(job->plan->out),
                             cudaMemcpyDeviceToDevice, error))
            return false;
    }
    return true;
}

bool batch_launch(struct gpu_batch *batch, cuimg_error *error) {
    struct staging staging = {.batch = batch};
    sort_entries(&staging);
    const bool described = describe(&staging, error);
    const bool ok =
        uploader_flush(batch->uploader, &batch->queue, error) && described &&
        (batch->rehearsed || queue_rehearse(&batch->side_queue, queue_stages, &staging, error)) &&
        queue_stages(&staging, &batch->queue, error) && queue_copies(batch, error);
    batch->rehearsed = true;
    free(staging.host.decodes);
    free(staging.host.encodes);
    free(staging.host.tasks);
    return ok;
}
