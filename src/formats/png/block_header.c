#include "formats/png/block_header.h"

#include "core/vectorise.h"

/* The header's fields, by their first bits. */
enum { LITERAL_COUNT_AT = 3, DISTANCE_COUNT_AT = 8, PRECODE_COUNT_AT = 13, PRECODE_AT = 17 };
enum { COUNT_MASK = 31, MIN_PRECODE_SYMBOLS = 4, PRECODE_LENGTH_BITS = 3 };
enum { PRECODE_SPACE = 1 << MAX_PRECODE_BITS, CODE_SPACE = 1 << MAX_CODE_BITS };

/* The bytes whose bits are tried at once, and those that must follow for a look at the precode. */
enum { STRIDE_BYTES = 6, MARGIN_BYTES = 24 };

/* How many bits the precode's lengths take. */
static int precode_bits(const uint8_t *data, int64_t header) {
    return PRECODE_LENGTH_BITS *
           (MIN_PRECODE_SYMBOLS + (int)(bits_at(data, header + PRECODE_COUNT_AT) & 15));
}

static uint64_t precode_lengths(const uint8_t *data, int64_t header) {
    return bits_at(data, header + PRECODE_AT) & ((1ULL << precode_bits(data, header)) - 1);
}

/* Nearly every guess ends here, so the lengths are looked up two at a time. */
static bool is_complete_precode(uint64_t lengths) {
#define PAIRS(n) (n), (n) + 64, (n) + 32, (n) + 16, (n) + 8, (n) + 4, (n) + 2, (n) + 1
    static const uint8_t shares[] = {PAIRS(0), PAIRS(64), PAIRS(32), PAIRS(16),
                                     PAIRS(8), PAIRS(4),  PAIRS(2),  PAIRS(1)};
#undef PAIRS
    int taken = 0;
    UNROLLED
    for (int i = 0; i < PRECODE_SYMBOLS; i += 2)
        taken += shares[lengths >> i * PRECODE_LENGTH_BITS & 63];
    return taken == PRECODE_SPACE;
}

struct precode_entry {
    uint8_t symbol, length;
};

/* The table is indexed by the next bits of the stream. */
static void fill_precode(struct precode_entry table[PRECODE_SPACE], uint64_t packed) {
    uint8_t lengths[PRECODE_SYMBOLS];
    for (int i = 0; i < PRECODE_SYMBOLS; i++)
        lengths[precode_symbol_at(i)] = packed >> i * PRECODE_LENGTH_BITS & MAX_PRECODE_BITS;
    unsigned code = 0;
    for (int length = 1; length <= MAX_PRECODE_BITS; length++) {
        for (int symbol = 0; symbol < PRECODE_SYMBOLS; symbol++) {
            if (lengths[symbol] != length)
                continue;
            for (unsigned i = code; i < PRECODE_SPACE; i += 1U << length)
                table[i] = (struct precode_entry){(uint8_t)symbol, (uint8_t)length};
            code = next_reversed_code(code, length);
        }
    }
}

/* Returns the bit after them, or -1. */
static int64_t read_code_lengths(uint8_t *lengths, int count, struct bytes data, int64_t header) {
    static const struct { int least, extra_bits; } repeats[] = {{3, 2}, {3, 3}, {11, 7}};
    struct precode_entry table[PRECODE_SPACE] = {0};
    fill_precode(table, precode_lengths(data.data, header));
    int64_t bit = header + PRECODE_AT + precode_bits(data.data, header);
    for (int i = 0; i < count;) {
        if ((size_t)bit / 8 + sizeof(uint64_t) > data.size)
            return -1;
        const uint64_t bits = bits_at(data.data, bit);
        const struct precode_entry entry = table[bits % PRECODE_SPACE];
        bit += entry.length;
        if (entry.symbol < REPEAT_PREVIOUS) {
            lengths[i++] = entry.symbol;
            continue;
        }
        const int kind = entry.symbol - REPEAT_PREVIOUS, extra_bits = repeats[kind].extra_bits;
        const int run = repeats[kind].least + (int)(bits >> entry.length & ((1 << extra_bits) - 1));
        if (run > count - i || (entry.symbol == REPEAT_PREVIOUS && i == 0))
            return -1;
        memset(lengths + i, entry.symbol == REPEAT_PREVIOUS ? lengths[i - 1] : 0, (size_t)run);
        i += run;
        bit += extra_bits;
    }
    return bit;
}

/* A complete code takes all of CODE_SPACE. A code may also have one symbol, of one bit, or none. */
static bool is_valid_code(const uint8_t *lengths, int count) {
    int taken = 0, all = 0;
    for (int i = 0; i < count; i++) {
        taken += lengths[i] ? CODE_SPACE >> lengths[i] : 0;
        all += lengths[i];
    }
    return taken == CODE_SPACE || all <= 1;
}

int64_t read_dynamic_codes(struct block_codes *codes, struct bytes data, int64_t header) {
    const uint64_t bits = bits_at(data.data, header);
    const int literals = FIRST_LENGTH_SYMBOL + (int)(bits >> LITERAL_COUNT_AT & COUNT_MASK);
    const int distances = 1 + (int)(bits >> DISTANCE_COUNT_AT & COUNT_MASK);
    if (literals > LITERAL_LENGTH_SYMBOLS || distances > DISTANCE_SYMBOLS ||
        !is_complete_precode(precode_lengths(data.data, header)))
        return -1;
    *codes = (struct block_codes){.literals = literals, .distances = distances};
    const uint8_t *lengths = codes->lengths;
    const int64_t end = read_code_lengths(codes->lengths, literals + distances, data, header);
    const bool valid = end >= 0 && lengths[END_OF_BLOCK] > 0 && is_valid_code(lengths, literals) &&
                       is_valid_code(lengths + literals, distances);
    return valid ? end : -1;
}

void fixed_codes(struct block_codes *codes) {
    *codes = (struct block_codes){.literals = MAX_LITERAL_CODES, .distances = MAX_DISTANCE_CODES};
    for (int i = 0; i < MAX_LITERAL_CODES; i++)
        codes->lengths[i] = i < 144 ? 8 : i < END_OF_BLOCK ? 9 : i < 280 ? 7 : 8;
    memset(codes->lengths + MAX_LITERAL_CODES, 5, MAX_DISTANCE_CODES);
}

int64_t find_block_header(struct bytes data) {
    struct block_codes codes;
    for (int64_t byte = 0; byte + MARGIN_BYTES <= (int64_t)data.size; byte += STRIDE_BYTES) {
        const uint64_t bits = bits_at(data.data, 8 * byte);
        /* Where the next three bits say: not the last block, and BLOCK_DYNAMIC. */
        uint64_t guesses = ~bits & ~bits >> 1 & bits >> 2 & ((1ULL << 8 * STRIDE_BYTES) - 1);
        for (; guesses; guesses &= guesses - 1) {
            const int64_t header = 8 * byte + __builtin_ctzll(guesses);
            if (is_complete_precode(precode_lengths(data.data, header)) &&
                read_dynamic_codes(&codes, data, header) >= 0)
                return header;
        }
    }
    return -1;
}
