/* Inflates a PNG's pixel stream from the start of any block, without the window before it. So it
 * makes markers, not bytes: below BYTE_VALUES a marker is a byte, and from there on it counts the
 * places of that window. It takes only what zlib would. */
#pragma once

#include "formats/png/code_table.h"
#include "formats/png/stream_cursor.h"

enum {
    BYTE_VALUES = 256,
    SPAN_SLACK = 2 * MAX_MATCH, /* of the room, which one step may need */
    STAGED_BYTES = 8 << 10,
    STAGE_PADDING = 64,
};

struct markers {
    uint16_t *data;
    size_t size, room;
    size_t reach; /* how far back into the window they go */
};

enum span_place { BETWEEN_BLOCKS, IN_STORED_BLOCK, IN_CODED_BLOCK, AT_DAMAGE };

struct span_inflater {
    struct code_tables tables;
    struct stream_cursor input; /* after what is staged */
    int64_t staged_size, bit;   /* the next, within that */
    enum span_place place;
    bool is_last_block;
    int64_t stored_left;
    uint8_t staged[STAGED_BYTES + STAGE_PADDING]; /* without the chunks' seams, and then zeros */
};

enum span_outcome {
    SPAN_AT_GOAL,  /* a block has ended at the goal or after it */
    SPAN_FINISHED, /* the last block has ended */
    SPAN_FULL,     /* there is no more room */
    SPAN_DAMAGED,
};

void span_start(struct span_inflater *span, const struct block_start *start);

/* Replaces the markers. It can be called again, and their window then ends where this call did. */
enum span_outcome span_inflate(struct span_inflater *span, uint64_t goal_bit,
                               struct markers *markers);

/* The next of the stream. */
uint64_t span_bit(const struct span_inflater *span);
