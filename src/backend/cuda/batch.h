/* Files that go through the GPU together: one stream, one arena, and one launch for each stage. */
#pragma once

#include "backend/cuda/entry.h"

enum { MAX_BATCH_ENTRIES = 512 };

/* Any number of plans and entries may have the same. */
struct batch_tables {
    const void *host;
    size_t size;
    void *device; /* once they are on their way */
};

struct gpu_batch {
    struct uploader *uploader;
    struct arena arena;
    struct queue queue;
    /* Runs no kernels. CUDA puts several streams on one hardware queue, where a copy that follows
     * this batch's kernels would also wait for the next batch's. */
    struct queue side_queue;
    bool rehearsed;

    struct entry *entries; /* room for MAX_BATCH_ENTRIES */
    struct entry **order;  /* from the launch on: those that still have a job, as launched */
    int count;
    size_t promised;      /* of the arena, to the entries so far, but for their tables */
    struct buffer tables; /* an array of struct batch_tables */
    size_t tables_size;   /* of those, which the plans hold on the host too */

    /* From the launch on. The pointers are the device's. */
    int decoded_count, encoded_count;
    uint8_t *accepted;
    uint64_t *output_ends;
};

/* The capacity of an arena that holds this entry alone. */
size_t batch_size_for(const struct entry *entry);

bool batch_has_room(const struct gpu_batch *batch, const struct entry *entry);

/* Copies an entry into a batch that has room, and gives it the place for its upload. */
struct entry *batch_add(struct gpu_batch *batch, const struct entry *entry, cuimg_error *error);

/* NULL unless an entry with this operation's tables was added. */
struct batch_tables *batch_tables_of(const struct gpu_batch *batch, const struct op *op);

/* Queues every stage, once all uploads have ended. From then on `count` is that of `order`. */
bool batch_launch(struct gpu_batch *batch, cuimg_error *error);

/* Waits for the stages, and fills in the entries' results. */
bool batch_finish(struct gpu_batch *batch, cuimg_error *error);

/* For the next files, after every entry has ended. */
void batch_empty(struct gpu_batch *batch);
void batch_destroy(struct gpu_batch *batch);
