#include "formats/png/code_table.h"

enum { FEW = 5 };

static void sort_symbols(struct canonical_code *code, const uint8_t *lengths, int count) {
    memset(code->counts, 0, sizeof code->counts);
    for (int symbol = 0; symbol < count; symbol++)
        code->counts[lengths[symbol]]++;
    int places[MAX_CODE_BITS + 1] = {[0] = count - code->counts[0]};
    for (int length = 1; length < MAX_CODE_BITS; length++)
        places[length + 1] = places[length] + code->counts[length];
    for (int symbol = 0; symbol < count; symbol++)
        code->symbols[places[lengths[symbol]]++] = (uint16_t)symbol;
}

static void enter_token(struct code_tables *tables, struct coded_symbol code, unsigned first) {
    const int length_code = code.symbol - FIRST_LENGTH_SYMBOL;
    const int extra_bits = length_code >= 0 ? length_extra_bits(length_code) : 0;
    const uint8_t bits = (uint8_t)(code.bits + extra_bits);
    if (code.symbol == END_OF_BLOCK || code.symbol >= LITERAL_LENGTH_SYMBOLS ||
        bits > TOKEN_TABLE_BITS)
        return;
    for (unsigned extra = 0; extra < 1U << extra_bits; extra++) {
        const struct token_entry entry =
            length_code < 0
                ? (struct token_entry){{(uint16_t)code.symbol}, 0, 1, bits}
                : (struct token_entry){{0}, (uint16_t)(length_base(length_code) + extra), 0, bits};
        for (size_t i = first | extra << code.bits; i < COUNT_OF(tables->tokens); i += 1U << bits)
            tables->tokens[i] = entry;
    }
}

static void enter_distance(struct code_tables *tables, struct coded_symbol code, unsigned first) {
    const struct distance_entry entry = distance_entry(code);
    for (size_t i = first; i < COUNT_OF(tables->distances); i += 1U << code.bits)
        tables->distances[i] = entry;
}

static void enter_codes(struct code_tables *tables, const struct canonical_code *code, int bits,
                        void (*enter)(struct code_tables *, struct coded_symbol, unsigned first)) {
    const uint16_t *symbol = code->symbols;
    unsigned reversed = 0;
    for (int length = 1; length <= bits; length++) {
        for (int i = 0; i < code->counts[length]; i++) {
            enter(tables, (struct coded_symbol){*symbol++, length}, reversed);
            reversed = next_reversed_code(reversed, length);
        }
    }
}

/* Adds to each literal the token after it, where that fits. From the top down, so that the entry of
 * that token is still single. */
static void pair_tokens(struct code_tables *tables) {
    size_t matches = 0;
    for (size_t i = COUNT_OF(tables->tokens); i-- > 0;) {
        struct token_entry *first = &tables->tokens[i];
        const struct token_entry second = tables->tokens[i >> first->bits];
        const int fits = first->literal_count & (second.length != NOT_IN_TABLE) &
                         (first->bits + second.bits <= TOKEN_TABLE_BITS);
        first->literals[1] = second.literals[0];
        first->length += fits * second.length;
        first->literal_count += fits * second.literal_count;
        first->bits += fits * second.bits;
        matches += first->length > 0;
    }
    tables->has_few_matches = matches < COUNT_OF(tables->tokens) / FEW;
}

void build_code_tables(struct code_tables *tables, const struct block_codes *codes) {
    sort_symbols(&tables->literal_code, codes->lengths, codes->literals);
    sort_symbols(&tables->distance_code, codes->lengths + codes->literals, codes->distances);
    for (size_t i = 0; i < COUNT_OF(tables->tokens); i++)
        tables->tokens[i] = (struct token_entry){.length = NOT_IN_TABLE};
    memset(tables->distances, 0, sizeof tables->distances);
    enter_codes(tables, &tables->literal_code, TOKEN_TABLE_BITS, enter_token);
    enter_codes(tables, &tables->distance_code, DISTANCE_TABLE_BITS, enter_distance);
    pair_tokens(tables);
}

struct coded_symbol decode_symbol(const struct canonical_code *code, uint64_t bits) {
    const uint16_t *symbols = code->symbols;
    unsigned rank = 0; /* among the codes of this length, and the starts of longer ones */
    for (int length = 1; length <= MAX_CODE_BITS; length++, bits >>= 1) {
        rank = 2 * rank + (bits & 1);
        if (rank < code->counts[length])
            return (struct coded_symbol){symbols[rank], length};
        rank -= code->counts[length];
        symbols += code->counts[length];
    }
    return (struct coded_symbol){NO_SYMBOL, 0};
}
