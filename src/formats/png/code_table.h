/* Decodes the Huffman codes of a DEFLATE block: the short ones by lookup, the others bit by bit. */
#pragma once

#include "formats/png/block_header.h"

enum { TOKEN_TABLE_BITS = 11, DISTANCE_TABLE_BITS = 9 };
enum { NOT_IN_TABLE = UINT16_MAX, NO_SYMBOL = MAX_LITERAL_CODES };

/* One or two tokens: literals, and last perhaps the length of a match. */
struct token_entry {
    uint16_t literals[2];
    uint16_t length; /* or 0; or NOT_IN_TABLE, with no literals and no bits */
    uint8_t literal_count;
    uint8_t bits; /* of the codes, and the length's extra bits */
};

struct distance_entry {
    uint16_t base; /* 0 where the code is not in the table */
    uint8_t code_bits;
    uint8_t bits; /* with the extra bits */
};

/* The symbols in the order of their codes, and how many there are of each length. */
struct canonical_code {
    uint16_t counts[MAX_CODE_BITS + 1];
    uint16_t symbols[MAX_LITERAL_CODES];
};

/* A table is indexed by the next bits of the stream. */
struct code_tables {
    struct token_entry tokens[1 << TOKEN_TABLE_BITS];
    struct distance_entry distances[1 << DISTANCE_TABLE_BITS];
    struct canonical_code literal_code, distance_code;
    bool has_few_matches;
};

void build_code_tables(struct code_tables *tables, const struct block_codes *codes);

struct coded_symbol {
    int symbol; /* NO_SYMBOL where the bits start with no code */
    int bits;
};

struct coded_symbol decode_symbol(const struct canonical_code *code, uint64_t bits);

static inline struct distance_entry distance_entry(struct coded_symbol code) {
    if (code.symbol >= DISTANCE_SYMBOLS)
        return (struct distance_entry){0};
    return (struct distance_entry){(uint16_t)distance_base(code.symbol), (uint8_t)code.bits,
                                   (uint8_t)(code.bits + distance_extra_bits(code.symbol))};
}
