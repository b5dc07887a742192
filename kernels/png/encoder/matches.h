/* The greedy parse of a segment into literals, runs and matches found by hashing. */
#pragma once

#include "kernels/png/encoder/marks.h"
#include "kernels/png/encoder/survey.h"

enum {
    HASHED_BYTES = 6,
    /* About what a match costs in bits, and so what its bytes must be worth as literals. */
    MATCH_COST = 28,
};

/* All that a parse consults besides the bytes. It is complete before any segment is parsed. */
struct match_index {
    struct marks marks;
    /* For the history and then each quarter, by hash: the offset in it of the first anchor, or
     * EMPTY_SLOT. Being a minimum, that does not depend on the order in which anchors are noted. */
    uint16_t anchors[1 + CHUNK_QUARTERS][HASH_SLOTS];
    uint8_t literal_costs[256];
};

/* `quarter` is 0 for the history. */
struct anchor_place {
    int quarter, offset;
};

SHARED_FN struct anchor_place locate_anchor(int position) {
    const unsigned shifted = (unsigned)(position + QUARTER_BYTES);
    const struct anchor_place place = {(int)(shifted / QUARTER_BYTES),
                                       (int)(shifted % QUARTER_BYTES)};
    return place;
}

SHARED_FN uint32_t anchor_hash(uint64_t word) {
    return hash_word(word << 8 * (WORD_BYTES - HASHED_BYTES), HASH_BITS);
}

struct match {
    int start, length, distance;
};

struct parser {
    int position;      /* the next start mark, or `end` */
    int literal_start; /* where the last match ended */
    int end;
};

SHARED_FN struct parser parser_start(const struct chunk *chunk, const struct match_index *index,
                                     int start) {
    const int end = smaller(start + SEGMENT_BYTES, chunk->size);
    const struct parser parser = {find_mark(index->marks.starts, true, start, end), start, end};
    return parser;
}

SHARED_FN bool parser_done(const struct parser *parser) {
    return parser->position >= parser->end;
}

/* To the first anchor with the same hash in the same quarter, or else in the one before. Without
 * either, the byte before stands in: at an anchor it never matches, and that spares a branch. */
SHARED_FN int candidate_distance(const struct match_index *index, struct anchor_place place,
                                 uint64_t word) {
    const uint32_t hash = anchor_hash(word);
    /* Less one and unsigned, so that an anchor that is not earlier comes out as very far. */
    const uint32_t near = (uint32_t)(place.offset - 1 - index->anchors[place.quarter][hash]);
    const uint32_t far =
        (uint32_t)(place.offset - 1 + QUARTER_BYTES - index->anchors[place.quarter - 1][hash]);
    const uint32_t nearest = near < far ? near : far;
    return 1 + (int)(nearest & -(uint32_t)(nearest < DEFLATE_WINDOW));
}

/* Only anchors that pass this test become start marks. */
SHARED_FN bool has_candidate(const struct match_index *index, struct anchor_place place,
                             const uint8_t *anchor) {
    const uint64_t word = load_word(anchor);
    const uint64_t candidate = load_word(anchor - candidate_distance(index, place, word));
    return ((word ^ candidate) & lowest_bits(8 * HASHED_BYTES)) == 0;
}

SHARED_FN int common_length(const uint8_t *a, const uint8_t *b, int limit) {
    for (int length = 0; length < limit; length += WORD_BYTES) {
        const uint64_t difference = load_word(a + length) ^ load_word(b + length);
        if (difference)
            return smaller(length + lowest_set_bit(difference) / 8, limit);
    }
    return limit;
}

/* The word at the anchor is priced byte by byte, and the rest at the least that a literal costs. */
SHARED_FN bool match_pays(const struct match_index *index, uint64_t word, int length) {
    int worth = length - WORD_BYTES;
    for (int i = 0; i < WORD_BYTES; i++)
        worth += index->literal_costs[byte_of(word, i)];
    return worth >= MATCH_COST;
}

SHARED_FN bool match_at_anchor(const struct chunk *chunk, const struct match_index *index,
                               const struct parser *parser, struct match *match) {
    const uint8_t *bytes = chunk->bytes;
    int start = parser->position;
    const uint64_t word = load_word(bytes + start);
    const int distance = candidate_distance(index, locate_anchor(start), word);
    const int end =
        start + common_length(bytes + start, bytes + start - distance, parser->end - start);
    while (start > parser->literal_start && start - distance > -chunk->history &&
           bytes[start - 1] == bytes[start - 1 - distance])
        start--;
    match->start = start;
    match->length = end - start;
    match->distance = distance;
    return match->length >= SHORTEST_MATCH && match_pays(index, word, match->length);
}

SHARED_FN bool match_at_run(const struct match_index *index, const struct parser *parser,
                            struct match *match) {
    match->start = parser->position;
    match->length =
        find_mark(index->marks.repeats, false, match->start, parser->end) - match->start;
    match->distance = 1;
    return match->length >= SHORTEST_MATCH;
}

/* Moves past one start mark, and tells whether it gave a match. */
SHARED_FN bool parser_step(const struct chunk *chunk, const struct match_index *index,
                           struct parser *parser, struct match *match) {
    const bool found = is_marked(index->marks.repeats, parser->position)
                           ? match_at_run(index, parser, match)
                           : match_at_anchor(chunk, index, parser, match);
    if (found)
        parser->literal_start = match->start + match->length;
    const int next = found ? parser->literal_start : parser->position + 1;
    parser->position = find_mark(index->marks.starts, true, next, parser->end);
    return found;
}
