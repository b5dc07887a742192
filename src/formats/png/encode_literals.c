#include "formats/png/encode_literals.h"

#include "core/vectorise.h"
#include "kernels/png/encoder/chunking.h"

/* A few values make up most literals. With one table, each would wait for its last increment. */
SPECIALISED void count_singly(const uint8_t *literals, int words, uint32_t counts[256]) {
    enum { TABLES = 4, PADDED = 256 + 16 };
    uint32_t tables[TABLES][PADDED] = {{0}};
    for (; words > 0; words--)
        for (int i = 0; i < WORD_BYTES; i++)
            tables[i % TABLES][*literals++]++;
    for (int byte = 0; byte < 256; byte++)
        for (int table = 0; table < TABLES; table++)
            counts[byte] += tables[table][byte];
}

SPECIALISED void count_in_pairs(const uint8_t *literals, int words, union pair_table *pairs,
                                uint32_t counts[256]) {
    _Static_assert(MAX_CHUNK_BYTES / 2 <= UINT16_MAX, "the pairs of a chunk must fit a count");
    memset(pairs->counts, 0, sizeof pairs->counts);
    for (; words > 0; words--)
        for (int i = 0; i < WORD_BYTES; i += 2, literals += 2)
            pairs->counts[load_pair(literals)]++;
    uint16_t as_first[256] = {0};
    const uint16_t *row = pairs->counts;
    for (int second = 0; second < 256; second++, row += 256) {
        uint16_t as_second = 0;
        for (int first = 0; first < 256; first++) {
            as_first[first] += row[first];
            as_second += row[first];
        }
        counts[second] += as_second;
    }
    for (int first = 0; first < 256; first++)
        counts[first] += as_first[first];
}

VECTORISED static void tally_literals(const uint8_t *literals, int count, union pair_table *pairs,
                                      uint32_t counts[256]) {
    const int words = count / WORD_BYTES;
    if (count >= MANY_LITERALS)
        count_in_pairs(literals, words, pairs, counts);
    else
        count_singly(literals, words, counts);
    for (int i = words * WORD_BYTES; i < count; i++)
        counts[literals[i]]++;
}

void count_literals(const uint8_t *literals, int count, union pair_table *pairs,
                    uint32_t counts[256]) {
    tally_literals(literals, count, pairs, counts);
}

VECTORISED static void fill_pair_codes(const struct codeword code[256], union pair_table *pairs) {
    uint32_t bits[256], shifts[256];
    uint8_t lengths[256];
    for (int byte = 0; byte < 256; byte++) {
        bits[byte] = code[byte].bits;
        shifts[byte] = lengths[byte] = (uint8_t)code[byte].length;
    }
    for (int second = 0; second < 256; second++) {
        if (lengths[second] == 0)
            continue;
        for (int first = 0; first < 256; first++)
            pairs->bits[second * 256 + first] = bits[first] | bits[second] << shifts[first];
        for (int first = 0; first < 256; first++)
            pairs->lengths[second * 256 + first] = (uint8_t)(lengths[first] + lengths[second]);
    }
}

void code_pairs(const struct codeword code[256], union pair_table *pairs) {
    fill_pair_codes(code, pairs);
}
