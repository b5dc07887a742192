/* Hands out a batch's files within one memory budget.
 *
 * The first round runs a file on every thread, each with an equal part of the budget. A file that
 * needs more is put off to a later round, which runs half as many files at once, so that the other
 * threads help with those instead of waiting. The last round takes one file at a time, whatever it
 * needs. */
#pragma once

#include <stdatomic.h>

#include "core/budget.h"
#include "run/batch/batch.h"

struct rounds {
    const struct batch *batch;
    uint64_t budget;
    int threads;
    uint8_t *round_of; /* each file */
    int current;
    int width; /* the files that this round runs at once */
    atomic_int_fast64_t next_index;
    atomic_int_fast64_t left_in_round, left_in_batch; /* not yet handed out */
};

bool rounds_create(struct rounds *rounds, const struct batch *batch, int threads, uint64_t budget,
                   cuimg_error *error);
void rounds_free(struct rounds *rounds);

/* Moves on to the next round that has files, if there is one. No other call may be in progress. */
bool rounds_advance(struct rounds *rounds);

/* The index of this round's next file, or -1. */
int64_t rounds_take(struct rounds *rounds);

/* Returns true, having moved the file to a later round, if this one has too little for it. */
bool rounds_put_off(struct rounds *rounds, int64_t index, uint64_t bytes_needed);
