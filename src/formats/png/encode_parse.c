#include "formats/png/encode_parse.h"

#include "core/vectorise.h"

_Static_assert((int)LITERAL_PIECE <= STREAM_MARGIN, "a piece may be read at a chunk's end");

SPECIALISED uint8_t *append_literals(uint8_t *to, const uint8_t *from, int count) {
    int copied = 0;
    do {
        memcpy(to + copied, from + copied, LITERAL_PIECE);
        copied += LITERAL_PIECE;
    } while (copied < count);
    return to + count;
}

/* The ends of a parsed chunk's two lists, and of the bytes that they stand for. */
struct cursor {
    struct sequence *sequence;
    uint8_t *literal;
    int done;
};

SPECIALISED void append_match(const struct chunk *chunk, struct match match, struct cursor *cursor,
                              struct symbol_counts *counts) {
    const int literals = match.start - cursor->done;
    cursor->literal = append_literals(cursor->literal, chunk->bytes + cursor->done, literals);
    *cursor->sequence++ =
        (struct sequence){(uint32_t)literals, (uint16_t)match.length, (uint16_t)match.distance};
    counts->literal_length[split_length(match.length).symbol]++;
    counts->distance[split_distance(match.distance).symbol]++;
    cursor->done = match_end(match);
}

SPECIALISED void parse_segments(const struct chunk *chunk, const struct match_index *index,
                                struct strategy strategy, struct cursor *cursor,
                                struct symbol_counts *counts) {
    for (int start = 0; start < chunk->size; start += SEGMENT_BYTES) {
        struct parser parser = parser_start(chunk, index, start);
        for (struct match match; !parser_done(&parser);)
            if (parser_step(chunk, index, strategy, &parser, &match))
                append_match(chunk, match, cursor, counts);
        if (parser.held.length > 0)
            append_match(chunk, parser.held, cursor, counts);
    }
}

VECTORISED static void find_sequences(const struct chunk *chunk, const struct match_index *index,
                                      struct strategy strategy,
                                      struct parsed_chunk *restrict parsed) {
    struct cursor cursor = {parsed->sequences, parsed->literals, 0};
    parsed->counts = (struct symbol_counts){.literal_length[END_OF_BLOCK] = 1};
    if (strategy.search == SEARCH_THOROUGH)
        parse_segments(chunk, index, with_search(strategy, SEARCH_THOROUGH), &cursor,
                       &parsed->counts);
    else
        parse_segments(chunk, index, with_search(strategy, SEARCH_QUICK), &cursor, &parsed->counts);
    const int rest = chunk->size - cursor.done;
    uint8_t *end = append_literals(cursor.literal, chunk->bytes + cursor.done, rest);
    memset(end, 0, WORD_BYTES); /* packing looks ahead */
    *cursor.sequence = (struct sequence){.literal_count = (uint32_t)rest};
    parsed->literal_count = (int)(end - parsed->literals);
}

void parse_chunk(const struct chunk *chunk, const struct match_index *index,
                 struct strategy strategy, struct parsed_chunk *restrict parsed) {
    find_sequences(chunk, index, strategy, parsed);
}
