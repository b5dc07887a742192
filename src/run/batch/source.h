/* A batch's pending files, as items for the runner. While one waits for the GPU it holds no
 * descriptor, and none of its input unless that could not be read again. */
#pragma once

#include "run/batch/batch.h"
#include "storage/item.h"

/* Any thread may set `cancelled`. */
struct batch_source {
    struct source source;
    struct batch *batch;
    void (*ended)(void *user, const cuimg_result *result);
    void *user;
    atomic_int_fast64_t next_index;
    atomic_bool cancelled;
};

/* Sets the first two fields. */
void batch_source_init(struct batch_source *source, struct batch *batch);
