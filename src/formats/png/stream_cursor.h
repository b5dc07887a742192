/* Places in a PNG's pixel stream, which lies in a run of chunks whose lengths have been checked. */
#pragma once

#include "formats/png/chunk.h"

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
