#include "formats/png/block_search.h"

#include <endian.h>

#include "core/vectorise.h"
#include "kernels/png/deflate.h"

/* The header's fields, by their first bits. */
enum { LITERAL_COUNT_AT = 3, DISTANCE_COUNT_AT = 8, PRECODE_COUNT_AT = 13, PRECODE_AT = 17 };
enum { COUNT_MASK = 31, MIN_PRECODE_SYMBOLS = 4, PRECODE_LENGTH_BITS = 3 };
enum { PRECODE_SPACE = 1 << MAX_PRECODE_BITS, CODE_SPACE = 1 << MAX_CODE_BITS };

/* The bytes whose bits are tried at once, and those that must follow for a look at the precode. */
enum { STRIDE_BYTES = 6, MARGIN_BYTES = 24 };

/* At least 57 bits. */
static uint64_t bits_at(const uint8_t *data, int64_t bit) {
    uint64_t word;
    memcpy(&word, data + (bit >> 3), sizeof word);
    return le64toh(word) >> (bit & 7);
}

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
    int code = 0;
    for (int length = 1; length <= MAX_PRECODE_BITS; length++, code *= 2) {
        for (int symbol = 0; symbol < PRECODE_SYMBOLS; symbol++) {
            if (lengths[symbol] != length)
                continue;
            int reversed = 0;
            for (int i = 0; i < length; i++)
                reversed = reversed << 1 | (code >> i & 1);
            for (; reversed < PRECODE_SPACE; reversed += 1 << length)
                table[reversed] = (struct precode_entry){(uint8_t)symbol, (uint8_t)length};
            code++;
        }
    }
}

static bool read_code_lengths(uint8_t *lengths, int count, struct bytes data, int64_t header) {
    static const struct { int least, extra_bits; } repeats[] = {{3, 2}, {3, 3}, {11, 7}};
    struct precode_entry table[PRECODE_SPACE] = {0};
    fill_precode(table, precode_lengths(data.data, header));
    int64_t bit = header + PRECODE_AT + precode_bits(data.data, header);
    for (int i = 0; i < count;) {
        if ((size_t)bit / 8 + sizeof(uint64_t) > data.size)
            return false;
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
            return false;
        memset(lengths + i, entry.symbol == REPEAT_PREVIOUS ? lengths[i - 1] : 0, (size_t)run);
        i += run;
        bit += extra_bits;
    }
    return true;
}

/* A complete code takes all of CODE_SPACE. */
static int space_taken(const uint8_t *lengths, int count) {
    int taken = 0;
    for (int i = 0; i < count; i++)
        taken += lengths[i] ? CODE_SPACE >> lengths[i] : 0;
    return taken;
}

static bool has_complete_codes(struct bytes data, int64_t header) {
    const uint64_t bits = bits_at(data.data, header);
    const int literals = FIRST_LENGTH_SYMBOL + (int)(bits >> LITERAL_COUNT_AT & COUNT_MASK);
    const int distances = 1 + (int)(bits >> DISTANCE_COUNT_AT & COUNT_MASK);
    uint8_t lengths[LITERAL_LENGTH_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    if (literals > LITERAL_LENGTH_SYMBOLS || distances > DISTANCE_SYMBOLS ||
        !read_code_lengths(lengths, literals + distances, data, header))
        return false;
    /* A block may also have one distance, or none. */
    const int taken = space_taken(lengths + literals, distances);
    return lengths[END_OF_BLOCK] > 0 && space_taken(lengths, literals) == CODE_SPACE &&
           (taken == CODE_SPACE || taken == CODE_SPACE / 2 || taken == 0);
}

int64_t find_block_header(struct bytes data) {
    for (int64_t byte = 0; byte + MARGIN_BYTES <= (int64_t)data.size; byte += STRIDE_BYTES) {
        const uint64_t bits = bits_at(data.data, 8 * byte);
        /* Where the next three bits say: not the last block, and BLOCK_DYNAMIC. */
        uint64_t guesses = ~bits & ~bits >> 1 & bits >> 2 & ((1ULL << 8 * STRIDE_BYTES) - 1);
        for (; guesses; guesses &= guesses - 1) {
            const int64_t header = 8 * byte + __builtin_ctzll(guesses);
            if (is_complete_precode(precode_lengths(data.data, header)) &&
                has_complete_codes(data, header))
                return header;
        }
    }
    return -1;
}
