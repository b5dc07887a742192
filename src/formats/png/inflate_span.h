/* Inflates a PNG's pixel stream from the start of one block up to a given bit. */
#pragma once

#include <isa-l/igzip_lib.h>

#include "formats/png/chunk.h"

/* A byte of the stream, in a run of chunks whose lengths have been checked. */
struct stream_cursor {
    size_t offset;
    struct bytes data;   /* from there to the end of its chunk */
    struct bytes chunks; /* those after that */
};

/* Moves on by the bytes that it returns: those before `end`, but from one chunk only. They are
 * empty at `end`, and at the end of the stream. */
struct bytes cursor_take(struct stream_cursor *cursor, size_t end);

struct block_start {
    struct stream_cursor cursor;
    int bit; /* within that byte */
};

static inline uint64_t start_bit(const struct block_start *start) {
    return 8 * (uint64_t)start->cursor.offset + (uint64_t)start->bit;
}

struct span_inflater {
    struct stream_cursor input;
    struct inflate_state state;
};

enum span_outcome {
    SPAN_ARRIVED,  /* a block ends exactly at the goal */
    SPAN_FINISHED, /* the last block has ended */
    SPAN_MISSED,   /* the goal is within a block */
    SPAN_FULL,     /* there is no more room */
    SPAN_DAMAGED,
};

/* `window` is what the stream has made before `start`, or the end of that. */
void span_prime(struct span_inflater *span, const struct block_start *start, struct bytes window);

/* Sets *made. After SPAN_FULL it can go on, and after SPAN_MISSED to a later goal. */
enum span_outcome span_inflate(struct span_inflater *span, uint64_t goal_bit, uint8_t *to,
                               size_t room, size_t *made);

/* After SPAN_FINISHED, the offset of the byte after the last block. */
size_t span_final_offset(const struct span_inflater *span);
