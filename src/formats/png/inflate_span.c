#include "formats/png/inflate_span.h"

struct bytes cursor_take(struct stream_cursor *cursor, size_t end) {
    struct png_chunk chunk;
    cuimg_error unused;
    while (cursor->data.size == 0 && cursor->chunks.size > 0 &&
           take_chunk(&cursor->chunks, &chunk, &unused))
        cursor->data = chunk.data;
    const size_t wanted = end > cursor->offset ? end - cursor->offset : 0;
    const struct bytes taken = {cursor->data.data,
                                wanted < cursor->data.size ? wanted : cursor->data.size};
    cursor->data = bytes_after(cursor->data, taken.size);
    cursor->offset += taken.size;
    return taken;
}

void span_prime(struct span_inflater *span, const struct block_start *start, struct bytes window) {
    struct inflate_state *state = &span->state;
    span->input = start->cursor;
    isal_inflate_init(state);
    isal_inflate_set_dict(state, (uint8_t *)window.data, (uint32_t)window.size);
    if (start->bit > 0) {
        state->read_in = *cursor_take(&span->input, span->input.offset + 1).data >> start->bit;
        state->read_in_length = 8 - start->bit;
    }
}

/* ISA-L keeps all of a header that it cannot finish, so what it has not used up is then the header,
 * and else starts at a code. */
static uint64_t next_bit(const struct span_inflater *span) {
    const struct inflate_state *state = &span->state;
    return 8 * ((uint64_t)span->input.offset - state->avail_in - (uint64_t)state->tmp_in_size) -
           (uint64_t)state->read_in_length;
}

static bool is_between_blocks(const struct inflate_state *state) {
    return state->block_state == ISAL_BLOCK_NEW_HDR || state->block_state == ISAL_BLOCK_HDR;
}

/* The input stops with the goal's byte. Its bits past the goal are too few for a block. */
enum span_outcome span_inflate(struct span_inflater *span, uint64_t goal_bit, uint8_t *to,
                               size_t room, size_t *made) {
    struct inflate_state *state = &span->state;
    state->next_out = to;
    state->avail_out = (uint32_t)room;
    for (;;) {
        const int status = isal_inflate(state);
        *made = room - state->avail_out;
        if (status != ISAL_DECOMP_OK)
            return SPAN_DAMAGED;
        if (state->block_state == ISAL_BLOCK_FINISH)
            return SPAN_FINISHED;
        if (state->avail_out == 0)
            return SPAN_FULL;
        if (state->avail_in > 0)
            continue;
        const struct bytes data = cursor_take(&span->input, (goal_bit + 7) / 8);
        if (data.size == 0)
            return is_between_blocks(state) && next_bit(span) == goal_bit ? SPAN_ARRIVED
                                                                          : SPAN_MISSED;
        state->next_in = (uint8_t *)data.data;
        state->avail_in = (uint32_t)data.size;
    }
}

size_t span_final_offset(const struct span_inflater *span) {
    return (next_bit(span) + 7) / 8;
}
