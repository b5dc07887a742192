/* Hands a batch's pending images to the runner, and on the way copies the other files. */
#pragma once

#include "run/batch/pack.h"
#include "storage/item.h"

/* Any thread may set `cancelled`. */
struct batch_source {
    struct source source;
    const struct batch *batch;
    atomic_bool cancelled;

    pthread_mutex_t lock;
    int64_t next_input, next_prefetched;
    int64_t untaken;   /* of the pending inputs */
    struct pack *pack; /* of which some inputs have been taken, but not all */
    struct member_cursor cursor;
};

void batch_source_init(struct batch_source *source, const struct batch *batch);
/* Once its items have ended. Drops an archive that was cancelled half way. */
void batch_source_end(struct batch_source *source);
