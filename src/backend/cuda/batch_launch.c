/* Places a batch's buffers, describes them to the device, and queues decoding, the operations and
 * encoding. Entries of one codec share its launches, and so do operations that have the same place
 * in their plans and differ only in size. */
#include <string.h>

#include "backend/cuda/batch.h"

/* What the kernels are told, on the host or on the device. */
struct descriptions {
    struct decode_image *decodes; /* decoder after decoder */
    struct encode_image *encodes; /* likewise */
    struct task *tasks;           /* in the order of `planned` */
};

struct planned_task {
    int place; /* in its plan */
    const struct op *op;
    struct task task;
};

struct staging {
    struct gpu_batch *batch;
    struct entry *by_decoder[MAX_BATCH_ENTRIES]; /* the entries that have one */
    struct descriptions host, device;
    struct planned_task *planned; /* once sorted, those that share a launch are together */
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

static int compare_tasks(const void *first, const void *second) {
    const struct planned_task *a = first, *b = second;
    return a->place != b->place ? a->place - b->place
           : a->op == b->op     ? 0
                                : compare_ops(a->op, b->op);
}

/* Each of these is 0 for two entries that can share a stage's launches. */
typedef int comparison(const struct entry *a, const struct entry *b);

static int compare_decoders(const struct entry *a, const struct entry *b) {
    return compare_numbers((uintptr_t)a->route.decoder, (uintptr_t)b->route.decoder);
}

static int compare_encoders(const struct entry *a, const struct entry *b) {
    return compare_numbers((uintptr_t)a->route.encoder, (uintptr_t)b->route.encoder);
}

/* How many entries, from the first, compare as equal. */
static int group_size(struct entry *const *entries, int count, comparison *compare) {
    int size = 1;
    while (size < count && compare(entries[0], entries[size]) == 0)
        size++;
    return size;
}

static int compare_for_encoding(const void *first, const void *second) {
    return compare_encoders(*(struct entry *const *)first, *(struct entry *const *)second);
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
    qsort((void *)batch->order, (size_t)kept, sizeof(struct entry *), compare_for_encoding);
    qsort((void *)staging->by_decoder, (size_t)batch->decoded_count, sizeof(struct entry *),
          compare_for_decoding);
    for (int i = 0; i < batch->decoded_count; i++)
        staging->by_decoder[i]->decoded_index = i;
}

static void *upload_to_arena(struct gpu_batch *batch, const void *data, size_t size,
                             cuimg_error *error) {
    void *address = arena_take(&batch->arena, size, error);
    return address && upload_bytes(batch->uploader, &batch->queue, address,
                                   (struct bytes){data, size}, error)
               ? address
               : NULL;
}

/* Tables that follow each other in the arena. Sent one by one, each would take a copy of its own
 * whenever another thread's upload came in between. */
struct table_run {
    uint8_t *device;
    struct buffer bytes;
};

static bool send_run(struct gpu_batch *batch, struct table_run *run, cuimg_error *error) {
    const struct bytes bytes = buffer_bytes(&run->bytes);
    run->bytes.size = 0;
    return upload_bytes(batch->uploader, &batch->queue, run->device, bytes, error);
}

static bool add_to_run(struct gpu_batch *batch, struct table_run *run, struct batch_tables *tables,
                       cuimg_error *error) {
    const bool goes_alone = batch->arena.tight || tables->size >= UPLOAD_SEGMENT_BYTES / 2;
    if ((goes_alone || run->bytes.size >= UPLOAD_SEGMENT_BYTES / 2) && !send_run(batch, run, error))
        return false;
    if (goes_alone) {
        tables->device = upload_to_arena(batch, tables->host, tables->size, error);
        return tables->device;
    }
    tables->device = arena_take(&batch->arena, tables->size, error);
    if (run->bytes.size == 0)
        run->device = tables->device;
    const size_t padding = arena_share_size(run->bytes.size) - run->bytes.size;
    return tables->device &&
           buffer_append(&run->bytes, (uint8_t[DEVICE_ALIGNMENT]){0}, padding, error) &&
           buffer_append(&run->bytes, tables->host, tables->size, error);
}

/* Those of an entry that has left may be gone from the host. */
static bool send_tables(struct gpu_batch *batch, cuimg_error *error) {
    struct table_run run = {0};
    bool ok = true;
    for (int i = 0; ok && i < batch->count; i++) {
        const struct plan *plan = batch->order[i]->job->plan;
        for (const struct op *op = plan->ops; ok && op < plan->ops + plan->count; op++) {
            struct batch_tables *tables = op->tables_size ? batch_tables_of(batch, op) : NULL;
            ok = !tables || tables->device || add_to_run(batch, &run, tables, error);
        }
    }
    ok = ok && send_run(batch, &run, error);
    buffer_free(&run.bytes);
    return ok;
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

static bool place_ops(struct gpu_batch *batch, struct entry *entry, struct planned_task *planned,
                      cuimg_error *error) {
    for (int i = 0; i < entry->job->plan->count; i++) {
        planned[i] = (struct planned_task){.place = i, .op = &entry->job->plan->ops[i]};
        struct task *task = &planned[i].task;
        if (!place_task(&entry->workspace, &batch->arena, i, entry->result, task, &batch->queue,
                        error))
            return false;
        entry->result = task->out;
        const struct batch_tables *tables = batch_tables_of(batch, planned[i].op);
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
    struct planned_task *planned = staging->planned;
    for (int i = 0; i < batch->count; i++) {
        struct entry *entry = batch->order[i];
        if (!place_input(staging, entry, error) || !place_ops(batch, entry, planned, error) ||
            !place_output(staging, entry, error))
            return false;
        planned += entry->job->plan->count;
    }
    qsort(staging->planned, staging->task_count, sizeof *planned, compare_tasks);
    for (size_t i = 0; i < staging->task_count; i++)
        staging->host.tasks[i] = staging->planned[i].task;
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
    staging->planned = allocate(staging->task_count, sizeof *staging->planned, error);
    if (!host->decodes || !host->encodes || !host->tasks || !staging->planned ||
        !send_tables(batch, error) || !place_entries(staging, error) ||
        !place_encoded(batch, error))
        return false;
    const size_t decoded = (size_t)batch->decoded_count, encoded = (size_t)batch->encoded_count;
    device->decodes = upload_to_arena(batch, host->decodes, decoded * sizeof *host->decodes, error);
    device->encodes = upload_to_arena(batch, host->encodes, encoded * sizeof *host->encodes, error);
    device->tasks =
        upload_to_arena(batch, host->tasks, staging->task_count * sizeof *host->tasks, error);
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
    const struct planned_task *planned = staging->planned;
    for (size_t first = 0, end = 0; first < staging->task_count; first = end) {
        while (end < staging->task_count && compare_tasks(&planned[first], &planned[end]) == 0)
            end++;
        if (!queue_op(queue, planned[first].op, staging->host.tasks + first,
                      staging->device.tasks + first, (int)(end - first), true, error))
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
    free(staging.planned);
    return ok;
}
