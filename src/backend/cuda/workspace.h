/* The buffers that a whole image passes through on the device, each made from the one before: the
 * decoder's scratch, the decoded pixels, the output of each operation, and the encoder's scratch.
 * Two regions serve them all in turn, one the even buffers and one the odd. */
#pragma once

#include "backend/cuda/arena.h"
#include "backend/cuda/queue.h"

struct workspace {
    const struct gpu_options *device;
    const struct plan *plan;
    size_t decoder_scratch, decoded_size, encoder_scratch; /* 0 where there is no such stage */
    const struct view *result; /* where the last operation writes, if that is elsewhere */
    uint8_t *regions[2];       /* start as NULL */
};

/* What it takes of an arena, with the operations' states. */
size_t workspace_size(const struct workspace *workspace);

enum { DECODER_SCRATCH, DECODED_PIXELS, FIRST_OUTPUT };

/* `buffer` is one of those, or FIRST_OUTPUT plus the plan's count for the encoder's scratch. */
uint8_t *workspace_take(struct workspace *workspace, struct arena *arena, int buffer,
                        cuimg_error *error);

/* Fills in all but the tables of operation `index`, whose input is `in`. Queues the clearing of its
 * state, unless `queue` is NULL. */
bool place_task(struct workspace *workspace, struct arena *arena, int index, struct view in,
                struct task *task, struct queue *queue, cuimg_error *error);
