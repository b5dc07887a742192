/* What fits a batch, and what comes out of it. batch_launch.c is what happens in between. */
#include "backend/cuda/batch.h"

enum {
    /* Files of many different sizes each bring a plan of their own. */
    MAX_TABLES_BYTES = 32 << 20,
    /* For rounding up the few arrays that all entries share. */
    SHARED_ARRAYS_SLACK = 8 * DEVICE_ALIGNMENT,
};

struct batch_tables *batch_tables_of(const struct gpu_batch *batch, const struct op *op) {
    struct batch_tables *known = (struct batch_tables *)batch->tables.data;
    for (size_t i = 0; i < batch->tables.size / sizeof *known; i++)
        if (known[i].host == op->tables && known[i].size == op->tables_size)
            return &known[i];
    return NULL;
}

static bool has_new_tables(const struct gpu_batch *batch, const struct op *op) {
    return op->tables_size > 0 && !batch_tables_of(batch, op);
}

static size_t new_tables_size(const struct gpu_batch *batch, const struct plan *plan) {
    size_t size = 0;
    for (const struct op *op = plan->ops; op < plan->ops + plan->count; op++)
        size += has_new_tables(batch, op) ? arena_share_size(op->tables_size) : 0;
    return size;
}

static bool add_tables(struct gpu_batch *batch, const struct plan *plan, cuimg_error *error) {
    for (const struct op *op = plan->ops; op < plan->ops + plan->count; op++) {
        if (!has_new_tables(batch, op))
            continue;
        const struct batch_tables tables = {op->tables, op->tables_size, NULL};
        if (!buffer_append(&batch->tables, &tables, sizeof tables, error))
            return false;
        batch->tables_size += arena_share_size(op->tables_size);
    }
    return true;
}

/* All that an entry takes of the arena, but for its plan's tables. */
static size_t footprint(const struct entry *entry) {
    return arena_share_size(entry->input_size) + workspace_size(&entry->workspace) +
           arena_share_size(entry->route.encode.output_bound) + sizeof(struct decode_image) +
           sizeof(uint8_t) + sizeof(struct encode_image) + sizeof(uint64_t) +
           (size_t)entry->workspace.plan->count * sizeof(struct task);
}

size_t batch_size_for(const struct entry *entry) {
    return footprint(entry) + new_tables_size(&(struct gpu_batch){0}, entry->workspace.plan) +
           SHARED_ARRAYS_SLACK;
}

bool batch_has_room(const struct gpu_batch *batch, const struct entry *entry) {
    const size_t new_tables = new_tables_size(batch, entry->workspace.plan);
    return batch->count < MAX_BATCH_ENTRIES &&
           (new_tables == 0 || batch->tables_size < MAX_TABLES_BYTES) &&
           batch->promised + batch->tables_size + footprint(entry) + new_tables +
                   SHARED_ARRAYS_SLACK <=
               batch->arena.capacity;
}

struct entry *batch_add(struct gpu_batch *batch, const struct entry *entry, cuimg_error *error) {
    if (!batch->entries)
        batch->entries = allocate(MAX_BATCH_ENTRIES, sizeof *entry, error);
    if (!batch->order)
        batch->order = (struct entry **)allocate(MAX_BATCH_ENTRIES, sizeof(struct entry *), error);
    if (!batch->entries || !batch->order ||
        (!batch->side_queue.stream && !queue_create(&batch->side_queue, NULL, error)) ||
        !add_tables(batch, entry->workspace.plan, error))
        return NULL;
    uint8_t *input = arena_take(&batch->arena, entry->input_size, error);
    if (!input)
        return NULL;
    batch->promised += footprint(entry);
    struct entry *added = &batch->entries[batch->count++];
    *added = *entry;
    added->input = input;
    return added;
}

bool batch_finish(struct gpu_batch *batch, cuimg_error *error) {
    uint8_t accepted[MAX_BATCH_ENTRIES] = {0};
    uint64_t ends[MAX_BATCH_ENTRIES] = {0};
    const size_t decoded = (size_t)batch->decoded_count, encoded = (size_t)batch->encoded_count;
    struct queue *queue = &batch->side_queue;
    if (!queue_wait(&batch->queue, error) ||
        (decoded &&
         !queue_copy(queue, accepted, batch->accepted, decoded, cudaMemcpyDeviceToHost, error)) ||
        (encoded && !queue_copy(queue, ends, batch->output_ends, encoded * sizeof *ends,
                                cudaMemcpyDeviceToHost, error)) ||
        !queue_wait(queue, error))
        return false;
    const struct entry *previous = NULL;
    for (int i = 0; i < batch->count; i++) {
        struct entry *entry = batch->order[i];
        entry->declined = entry->route.decoder && !accepted[entry->decoded_index];
        if (!entry->route.encoder)
            continue;
        /* Until now, `encoded` starts where its encoder's output does. */
        const bool follows = previous && previous->route.encoder == entry->route.encoder;
        const uint64_t start = follows ? ends[previous->encoded_index] : 0;
        entry->encoded =
            (struct bytes){entry->encoded.data + start, ends[entry->encoded_index] - start};
        previous = entry;
    }
    return true;
}

void batch_empty(struct gpu_batch *batch) {
    arena_take_back(&batch->arena);
    batch->count = 0;
    batch->promised = batch->tables_size = batch->tables.size = 0;
}

void batch_destroy(struct gpu_batch *batch) {
    arena_release(&batch->arena);
    queue_destroy(&batch->queue);
    queue_destroy(&batch->side_queue);
    buffer_free(&batch->tables);
    free(batch->entries);
    free((void *)batch->order);
}
