/* The greedy parse of a segment into literals, runs and matches found by hashing. */
#pragma once

#include "kernels/png/encoder/anchor_table.h"
#include "kernels/png/encoder/symbols.h"

enum {
    /* About what a match costs in bits, and so what its bytes must be worth as literals. */
    MATCH_COST = 28,
    RUN_COST = 6,
    /* Ordered dither repeats after a power of two of rows. */
    MAX_DITHER_ROWS = 16,
};

/* All that a parse consults besides the bytes. It is complete before any segment is parsed. */
struct match_index {
    struct marks marks;
    union {
        uint16_t samples[SAMPLE_SLOTS]; /* during the survey */
        uint16_t anchors[ANCHOR_SLOTS];
    };
    uint8_t literal_costs[256];
};

struct match {
    int start, length, distance;
};

struct parser {
    int position; /* the next start mark, or `end` */
    int end;
    /* The last match, which the next may still absorb. At first it is empty. */
    struct match held;
};

SHARED_FN struct parser parser_start(const struct chunk *chunk, const struct match_index *index,
                                     int start) {
    const int end = smaller(start + SEGMENT_BYTES, chunk->size);
    const struct parser parser = {
        find_mark(index->marks.starts, true, start, end), end, {start, 0, 0}};
    return parser;
}

/* Then the held match is the segment's last, unless it is empty. */
SHARED_FN bool parser_done(const struct parser *parser) {
    return parser->position >= parser->end;
}

SHARED_FN int match_end(struct match match) {
    return match.start + match.length;
}

/* For a gap that is too wide, the byte before stands in: at an anchor it never matches, and that
 * spares a branch. */
SHARED_FN int distance_for(uint32_t gap) {
    return 1 + (int)(gap & -(uint32_t)(gap < DEFLATE_WINDOW));
}

/* To the first anchor with the same hash in the same slice, or else in the one before. */
SHARED_FN int quick_distance(const struct match_index *index, struct anchor_place place) {
    const struct table_layout layout = quick_layout();
    const uint32_t near = gap_to_first(index->anchors, layout, place, 0);
    const uint32_t far = gap_to_first(index->anchors, layout, place, 1);
    return distance_for(near < far ? near : far);
}

SHARED_FN bool starts_alike(const uint8_t *anchor, int distance) {
    return ((load_word(anchor) ^ load_word(anchor - distance)) &
            lowest_bits(8 * SHORT_KEY_BYTES)) == 0;
}

/* In a quick search, only anchors that pass this test become start marks. */
SHARED_FN bool has_candidate(const struct match_index *index, struct anchor_place place,
                             const uint8_t *anchor) {
    return starts_alike(anchor, quick_distance(index, place));
}

/* Forwards from the anchor, and backwards over literals, and then over all of the held match. */
SHARED_FN struct match extend_match(const struct chunk *chunk, const struct parser *parser,
                                    int distance) {
    const uint8_t *bytes = chunk->bytes;
    const uint8_t *source = bytes - distance;
    const int earliest = distance - chunk->history;
    const struct match held = parser->held;
    int start = parser->position;
    const int end = start + common_length(bytes + start, source + start, parser->end - start);
    while (start > match_end(held) && start > earliest && bytes[start - 1] == source[start - 1])
        start--;
    if (start == match_end(held) && held.start >= earliest &&
        common_length(bytes + held.start, source + held.start, held.length) == held.length)
        start = held.start;
    const struct match match = {start, end - start, distance};
    return match;
}

SHARED_FN bool absorbs_held(const struct parser *parser, struct match match) {
    return match.start < match_end(parser->held);
}

/* What a match saves by absorbing the held one, less a bit for each of that one's bytes. */
SHARED_FN int absorption_gain(const struct parser *parser, struct match match) {
    const struct match held = parser->held;
    return absorbs_held(parser, match) ? (held.distance == 1 ? RUN_COST : MATCH_COST) - held.length
                                       : 0;
}

/* `gap` is the distance less one, and may be anything. */
SHARED_FN bool is_candidate(const struct chunk *chunk, const struct parser *parser, uint32_t gap) {
    return gap < (uint32_t)smaller(parser->position + chunk->history, DEFLATE_WINDOW) &&
           starts_alike(chunk->bytes + parser->position, (int)gap + 1);
}

struct best_match {
    struct match match;
    int gain; /* roughly in bits, and only to compare */
};

SHARED_FN void try_gap(const struct chunk *chunk, const struct parser *parser, uint32_t gap,
                       struct best_match *best) {
    if (!is_candidate(chunk, parser, gap))
        return;
    const struct match match = extend_match(chunk, parser, (int)gap + 1);
    const int gain = 2 * (match.length + absorption_gain(parser, match)) -
                     split_distance(match.distance).extra_length;
    if (gain > best->gain) {
        best->match = match;
        best->gain = gain;
    }
}

/* A bit for each slice, from the anchor's own backwards. A branch on each would be a coin toss. */
SHARED_FN uint32_t slices_with_candidate(const struct match_index *index,
                                         struct table_layout layout, struct anchor_place place,
                                         const uint8_t *anchor) {
    uint32_t slices = 0;
    for (int back = 0; back <= layout.history_slices; back++) {
        const int distance = distance_for(gap_to_first(index->anchors, layout, place, back));
        slices |= (uint32_t)starts_alike(anchor, distance) << back;
    }
    return slices;
}

/* The first anchor of a slice is seldom where a pattern really repeats, so the likely distances are
 * tried as well. */
SHARED_FN struct match thorough_match(const struct chunk *chunk, const struct match_index *index,
                                      struct strategy strategy, const struct parser *parser) {
    const struct table_layout layout = table_layout_for(strategy);
    const struct anchor_place place = locate_anchor(chunk, layout, parser->position);
    struct best_match best = {{0, 0, 0}, INT32_MIN};
    const struct spacing spacing = chunk->spacing;
    const int likely[] = {
        24, /* a multiple of every pixel's size, for fine patterns */
        strategy.period,
        spacing.row - spacing.pixel, /* along diagonals */
        spacing.row + spacing.pixel,
    };
    for (size_t i = 0; i < sizeof likely / sizeof *likely; i++)
        try_gap(chunk, parser, (uint32_t)likely[i] - 1, &best);
    for (int rows = 1; rows <= MAX_DITHER_ROWS; rows *= 2)
        try_gap(chunk, parser, (uint32_t)(rows * spacing.row - 1), &best);
    for (uint32_t slices =
             slices_with_candidate(index, layout, place, chunk->bytes + parser->position);
         slices; slices &= slices - 1)
        try_gap(chunk, parser, gap_to_first(index->anchors, layout, place, lowest_set_bit(slices)),
                &best);
    return best.match;
}

/* The row above is nearer than most first anchors, and as good. */
SHARED_FN struct match quick_match(const struct chunk *chunk, const struct match_index *index,
                                   const struct parser *parser) {
    const int hashed =
        quick_distance(index, locate_anchor(chunk, quick_layout(), parser->position));
    const int above = chunk->spacing.row;
    return extend_match(chunk, parser,
                        is_candidate(chunk, parser, (uint32_t)above - 1) ? above : hashed);
}

/* The word at the anchor is priced byte by byte, and other literals at the least that one costs. */
SHARED_FN bool match_pays(const struct chunk *chunk, const struct match_index *index,
                          const struct parser *parser, struct match match) {
    int worth = match.length - WORD_BYTES + absorption_gain(parser, match);
    if (worth >= MATCH_COST)
        return true;
    const uint64_t word = load_word(chunk->bytes + parser->position);
    for (int i = 0; i < WORD_BYTES; i++)
        worth += index->literal_costs[byte_of(word, i)];
    return worth >= MATCH_COST;
}

SHARED_FN bool match_at_anchor(const struct chunk *chunk, const struct match_index *index,
                               struct strategy strategy, const struct parser *parser,
                               struct match *match) {
    *match = strategy.search == SEARCH_THOROUGH ? thorough_match(chunk, index, strategy, parser)
                                                : quick_match(chunk, index, parser);
    return match->length >= SHORTEST_MATCH && match_pays(chunk, index, parser, *match);
}

SHARED_FN bool match_at_run(const struct match_index *index, const struct parser *parser,
                            struct match *match) {
    match->start = parser->position;
    match->length =
        find_mark(index->marks.repeats, false, match->start, parser->end) - match->start;
    match->distance = 1;
    return match->length >= SHORTEST_MATCH;
}

/* Moves past one start mark, and tells whether that has finished a match. */
SHARED_FN bool parser_step(const struct chunk *chunk, const struct match_index *index,
                           struct strategy strategy, struct parser *parser,
                           struct match *finished) {
    struct match match;
    const bool found = is_marked(index->marks.repeats, parser->position)
                           ? match_at_run(index, parser, &match)
                           : match_at_anchor(chunk, index, strategy, parser, &match);
    const bool has_finished = found && parser->held.length > 0 && !absorbs_held(parser, match);
    *finished = parser->held;
    if (found)
        parser->held = match;
    const int next = found ? match_end(match) : parser->position + 1;
    parser->position = find_mark(index->marks.starts, true, next, parser->end);
    return has_finished;
}
