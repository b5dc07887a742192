/* What fits a batch, and what comes out of it. batch_launch.c is what happens in between. */
#include "backend/cuda/batch.h"

#include "kernels/png/decode.h"
#include "kernels/png/encode.h"

enum {
    /* Files of many different sizes each bring a plan of their own. */
    MAX_TABLES_BYTES = 32 << 20,
    /* For rounding up the few arrays that all entries share. */
    SHARED_ARRAYS_SLACK = 8 * DEVICE_ALIGNMENT,
};

static size_t tables_size(const struct plan *plan) {
    size_t size = 0;
    for (int i = 0; i < plan->count; i++)
        size += arena_share_size(plan->ops[i].tables_size);
    return size;
}

static size_t new_tables_size(const struct gpu_batch *batch, const struct plan *plan) {
    const size_t size = tables_size(plan);
    for (int i = 0; size > 0 && i < batch->count; i++)
        if (batch->entries[i].conversion.plan == plan)
            return 0;
    return size;
}

/* All that an entry takes of the arena, but for its plan's tables. */
static size_t footprint(const struct entry *entry, const struct gpu_options *device) {
    const struct plan *plan = entry->conversion.plan;
    size_t size = arena_share_size(entry_input_size(entry, device)) +
                  arena_share_size(entry_region_size(entry, device, 0)) +
                  arena_share_size(entry_region_size(entry, device, 1)) +
                  sizeof(struct decode_image) + sizeof(uint8_t) + sizeof(struct encode_image) +
                  sizeof(uint64_t);
    for (int i = 0; i < plan->count; i++)
        size += sizeof(struct task) + arena_share_size(plan->ops[i].state_size);
    return size + (entry->device_encodes ? png_encode_output_bound(plan->out) : 0);
}

static bool fits_arena(const struct gpu_batch *batch, const struct entry *entry, size_t besides) {
    return footprint(entry, batch->device) + besides + SHARED_ARRAYS_SLACK <= batch->arena.capacity;
}

bool batch_could_take(const struct gpu_batch *batch, const struct entry *entry) {
    return entry_part_size(entry, batch->device) > 0 &&
           fits_arena(batch, entry, tables_size(entry->conversion.plan));
}

bool batch_has_room(const struct gpu_batch *batch, const struct entry *entry) {
    const size_t new_tables = new_tables_size(batch, entry->conversion.plan);
    return batch->count < MAX_BATCH_ENTRIES &&
           (new_tables == 0 || batch->tables_size < MAX_TABLES_BYTES) &&
           fits_arena(batch, entry, batch->promised + new_tables);
}

struct entry *batch_add(struct gpu_batch *batch, const struct entry *entry, cuimg_error *error) {
    if (!batch->entries)
        batch->entries = allocate(MAX_BATCH_ENTRIES, sizeof *entry, error);
    if (!batch->entries ||
        (!batch->side_queue.stream && !queue_create(&batch->side_queue, NULL, error)))
        return NULL;
    uint8_t *input = arena_take(&batch->arena, entry_input_size(entry, batch->device), error);
    if (!input)
        return NULL;
    const size_t new_tables = new_tables_size(batch, entry->conversion.plan);
    batch->tables_size += new_tables;
    batch->promised += footprint(entry, batch->device) + new_tables;
    struct entry *added = &batch->entries[batch->count++];
    *added = *entry;
    added->input = input;
    return added;
}

bool batch_finish(struct gpu_batch *batch, cuimg_error *error) {
    size_t decoded = 0, encoded = 0;
    for (int i = 0; i < batch->count; i++) {
        decoded += batch->entries[i].stream_size > 0;
        encoded += batch->entries[i].device_encodes;
    }
    uint8_t accepted[MAX_BATCH_ENTRIES] = {0};
    uint64_t starts[MAX_BATCH_ENTRIES + 1] = {0};
    struct queue *queue = &batch->side_queue;
    if (!queue_wait(&batch->queue, error) ||
        (decoded &&
         !queue_copy(queue, accepted, batch->accepted, decoded, cudaMemcpyDeviceToHost, error)) ||
        (encoded && !queue_copy(queue, starts + 1, batch->output_ends, encoded * sizeof *starts,
                                cudaMemcpyDeviceToHost, error)) ||
        !queue_wait(queue, error))
        return false;
    const uint8_t *verdict = accepted;
    const uint64_t *start = starts;
    for (struct entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry->stream_size)
            entry->declined = !*verdict++;
        if (entry->device_encodes) {
            entry->encoded = (struct bytes){batch->output + start[0], start[1] - start[0]};
            start++;
        }
    }
    return true;
}

void batch_empty(struct gpu_batch *batch) {
    arena_take_back(&batch->arena);
    batch->count = 0;
    batch->promised = batch->tables_size = 0;
}

void batch_destroy(struct gpu_batch *batch) {
    arena_release(&batch->arena);
    queue_destroy(&batch->queue);
    queue_destroy(&batch->side_queue);
    free(batch->entries);
}
