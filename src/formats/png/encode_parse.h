/* The encoder's third stage: turns a chunk into literals and matches. */
#pragma once

#include "kernels/png/encoder/matches.h"
#include "kernels/png/encoder/symbols.h"

/* Literals are copied in pieces of this size, so their list can be overrun by as much. */
enum { LITERAL_PIECE = 64 };

/* Some literals, and the match after them. */
struct sequence {
    uint32_t literal_count;
    uint16_t length, distance;
};

struct parsed_chunk {
    struct symbol_counts counts; /* but for the literals' */
    /* The last has length 0, and only literals. */
    struct sequence sequences[MAX_CHUNK_BYTES / SHORTEST_MATCH + 1];
    int literal_count;
    uint8_t literals[MAX_CHUNK_BYTES + LITERAL_PIECE];
};

void parse_chunk(const struct chunk *chunk, const struct match_index *index,
                 struct strategy strategy, struct parsed_chunk *parsed);
