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

VECTORISED static void find_sequences(const struct chunk *chunk, const struct match_index *index,
                                      struct parsed_chunk *restrict parsed) {
    struct sequence *sequence = parsed->sequences;
    uint8_t *literal = parsed->literals;
    int done = 0;
    parsed->counts = (struct symbol_counts){.literal_length[END_OF_BLOCK] = 1};
    for (int start = 0; start < chunk->size; start += SEGMENT_BYTES) {
        for (struct parser parser = parser_start(chunk, index, start); !parser_done(&parser);) {
            struct match match;
            if (!parser_step(chunk, index, &parser, &match))
                continue;
            literal = append_literals(literal, chunk->bytes + done, match.start - done);
            *sequence++ = (struct sequence){(uint32_t)(match.start - done), (uint16_t)match.length,
                                            (uint16_t)match.distance};
            parsed->counts.literal_length[split_length(match.length).symbol]++;
            parsed->counts.distance[split_distance(match.distance).symbol]++;
            done = match.start + match.length;
        }
    }
    literal = append_literals(literal, chunk->bytes + done, chunk->size - done);
    memset(literal, 0, WORD_BYTES); /* packing looks ahead */
    *sequence = (struct sequence){.literal_count = (uint32_t)(chunk->size - done)};
    parsed->literal_count = (int)(literal - parsed->literals);
}

void parse_chunk(const struct chunk *chunk, const struct match_index *index,
                 struct parsed_chunk *restrict parsed) {
    find_sequences(chunk, index, parsed);
}
