/* Files that go through the GPU together: one stream, one arena, and one launch for each stage. */
#pragma once

#include "backend/cuda/arena.h"
#include "backend/cuda/entry.h"

enum { MAX_BATCH_ENTRIES = 512 };

struct gpu_batch {
    const struct gpu_options *device;
    struct uploader *uploader;
    struct arena arena;
    struct queue queue;
    /* Runs no kernels. CUDA puts several streams on one hardware queue, where a copy that follows
     * this batch's kernels would also wait for the next batch's. */
    struct queue side_queue;
    bool rehearsed;

    struct entry *entries; /* room for MAX_BATCH_ENTRIES */
    int count;
    size_t promised;    /* of the arena, to the entries so far */
    size_t tables_size; /* which their plans hold on the host too */

    /* On the device, from the launch on. */
    uint8_t *accepted;
    uint8_t *output;
    uint64_t *output_ends;
};

/* Whether an empty batch would take the entry. */
bool batch_could_take(const struct gpu_batch *batch, const struct entry *entry);
bool batch_has_room(const struct gpu_batch *batch, const struct entry *entry);

/* Moves an entry into a batch that has room, and gives it the place for its upload. */
struct entry *batch_add(struct gpu_batch *batch, const struct entry *entry, cuimg_error *error);

/* Queues every stage, once all uploads have ended. Drops the entries without a job, and reorders
 * the rest. */
bool batch_launch(struct gpu_batch *batch, cuimg_error *error);

/* Waits for the stages, and fills in the entries' results. */
bool batch_finish(struct gpu_batch *batch, cuimg_error *error);

/* For the next files, after every entry has been closed. */
void batch_empty(struct gpu_batch *batch);
void batch_destroy(struct gpu_batch *batch);
