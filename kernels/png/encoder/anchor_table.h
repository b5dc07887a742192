/* Where earlier anchors are looked up. The history and the chunk are cut into slices, and each
 * slice has slots by hash, which hold the offset in it of the first such anchor, or EMPTY_SLOT.
 * Being a minimum, that does not depend on the order in which anchors are noted. */
#pragma once

#include "kernels/png/encoder/marks.h"
#include "kernels/png/encoder/strategy.h"

enum {
    ANCHOR_SLOTS = 10240,
    THOROUGH_SLICES = 16, /* in the history */
    SHORT_KEY_BYTES = 6,
    LONG_KEY_BYTES = 4 * WORD_BYTES,
};

/* A quick search has few slices with many slots. A thorough one divides the same slots among more
 * slices, each of which can give a candidate, and spans the whole window. */
struct table_layout {
    int slice_bytes, history_slices;
    bool has_long_keys;
};

SHARED_FN struct table_layout quick_layout(void) {
    const struct table_layout layout = {QUARTER_BYTES, 1, false};
    return layout;
}

SHARED_FN struct table_layout table_layout_for(struct strategy strategy) {
    const struct table_layout thorough = {HISTORY_BYTES / THOROUGH_SLICES, THOROUGH_SLICES,
                                          strategy.has_long_keys};
    return strategy.search == SEARCH_THOROUGH ? thorough : quick_layout();
}

SHARED_FN int slots_per_slice(struct table_layout layout) {
    return ANCHOR_SLOTS / (layout.history_slices + MAX_CHUNK_BYTES / layout.slice_bytes);
}

/* Where the first anchor may be. */
SHARED_FN int table_start(const struct chunk *chunk, struct table_layout layout) {
    return -smaller(chunk->history, layout.history_slices * layout.slice_bytes);
}

/* Below slots_per_slice(). What follows a chunk is unknown, so near its end all keys are short. */
SHARED_FN int anchor_hash(const struct chunk *chunk, struct table_layout layout, int position) {
    const uint8_t *anchor = chunk->bytes + position;
    const uint64_t key = layout.has_long_keys && position + LONG_KEY_BYTES <= chunk->size
                             ? digest_words(anchor, LONG_KEY_BYTES)
                             : load_word(anchor) << 8 * (WORD_BYTES - SHORT_KEY_BYTES);
    return (int)(hash_word(key, 16) * (uint32_t)slots_per_slice(layout) >> 16);
}

/* An anchor's own slot, and what that holds if the anchor is the first. */
struct anchor_place {
    int slot, offset;
};

/* `start` is a multiple of QUARTER_BYTES. A loop over one quarter need not divide for each anchor.
 */
SHARED_FN struct anchor_place locate_in_quarter(const struct chunk *chunk,
                                                struct table_layout layout, int start, int offset) {
    const int within = layout.slice_bytes < QUARTER_BYTES
                           ? (int)((unsigned)offset / (unsigned)layout.slice_bytes)
                           : 0;
    const int slice = layout.history_slices + start / layout.slice_bytes + within;
    const struct anchor_place place = {slice * slots_per_slice(layout) +
                                           anchor_hash(chunk, layout, start + offset),
                                       offset - within * layout.slice_bytes};
    return place;
}

SHARED_FN struct anchor_place locate_anchor(const struct chunk *chunk, struct table_layout layout,
                                            int position) {
    const int offset = (int)((unsigned)(position + HISTORY_BYTES) % QUARTER_BYTES);
    return locate_in_quarter(chunk, layout, position - offset, offset);
}

/* The bytes between an anchor and the first with its hash, `back` slices before its own. It is
 * unsigned, so that an empty slot, or an anchor that is not earlier, comes out as very far. */
SHARED_FN uint32_t gap_to_first(const uint16_t slots[ANCHOR_SLOTS], struct table_layout layout,
                                struct anchor_place place, int back) {
    return (uint32_t)(place.offset - 1 + back * layout.slice_bytes -
                      slots[place.slot - back * slots_per_slice(layout)]);
}
