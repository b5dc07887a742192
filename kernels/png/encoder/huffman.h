/* Builds a canonical Huffman code of limited length from the counts of its symbols. */
#pragma once

#include "kernels/png/deflate.h"
#include "kernels/png/encoder/team.h"
#include "kernels/png/encoder/words.h"

enum {
    /* A key is a count above a symbol, so no two are equal. */
    KEY_SYMBOL_BITS = 9,
    /* Lists of keys are padded to whole vectors. */
    KEY_BATCH = 16,
    MAX_KEYS = (LITERAL_LENGTH_SYMBOLS + KEY_BATCH) / KEY_BATCH * KEY_BATCH,
    ENDLESS_KEY = INT32_MAX,
};

struct codeword {
    uint16_t bits __attribute__((aligned(4))); /* the first to be written is the lowest */
    uint16_t length;
};

struct huffman_workspace {
    int32_t keys[MAX_KEYS], sorted[MAX_KEYS];
    int32_t node_weights[MAX_KEYS];
    uint16_t nodes_merged_before[MAX_KEYS];
    int per_length[MAX_CODE_BITS + 1], next_code[MAX_CODE_BITS + 1];
};

/* Lists the symbols in use, rarest first, and returns their number. A complete code needs two, so
 * symbols 0 and 1 are always among them, except with literals, where END_OF_BLOCK makes sure. */
TEAM_FN int sort_symbols(const uint32_t *counts, int symbols, struct huffman_workspace *work) {
    int used = 0;
    for (int first = 0; first < symbols; first += TEAM_SIZE) {
        const int symbol = first + team_member();
        const uint32_t count = symbol < symbols ? counts[symbol] : 0;
        const bool is_used = count > 0 || (symbol < 2 && symbols <= END_OF_BLOCK);
        const int place = team_append(is_used, &used);
        if (is_used)
            work->keys[place] = (int32_t)(count << KEY_SYMBOL_BITS) | symbol;
    }
    const int padded = (used + KEY_BATCH) / KEY_BATCH * KEY_BATCH;
    for (int i = used + team_member(); i < padded; i += TEAM_SIZE)
        work->keys[i] = work->sorted[i] = ENDLESS_KEY;
    team_barrier();
    /* Counting the smaller keys is quadratic, but has no branches and suits vectors and warps. */
    for (int i = team_member(); i < used; i += TEAM_SIZE) {
        int rank = 0;
        for (int j = 0; j < padded; j++)
            rank += work->keys[j] < work->keys[i];
        work->sorted[rank] = work->keys[i];
    }
    team_barrier();
    return used;
}

/* Huffman's merging, with the leaves in one queue and the nodes, as they are made, in another. */
SHARED_FN void merge_lightest(int used, struct huffman_workspace *work) {
    int leaf = 0;
    int merged = 0;
    for (int node = 0; node < used - 1; node++) {
        work->nodes_merged_before[node] = (uint16_t)merged;
        work->node_weights[node] = ENDLESS_KEY;
        int32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            const int32_t leaf_weight = work->sorted[leaf] >> KEY_SYMBOL_BITS;
            const int32_t node_weight = work->node_weights[merged];
            const bool takes_leaf = leaf_weight <= node_weight;
            weight += smaller(leaf_weight, node_weight);
            leaf += takes_leaf;
            merged += !takes_leaf;
        }
        work->node_weights[node] = weight;
    }
}

/* Counts the leaves on each level, those below `max_length` as if they were on it. The nodes of a
 * level are consecutive, and so are the nodes that were merged into them. */
SHARED_FN void count_lengths(int used, int max_length, struct huffman_workspace *work) {
    for (int length = 0; length <= max_length; length++)
        work->per_length[length] = 0;
    for (int first = used - 2, nodes = 1, length = 1; nodes > 0; length++) {
        const int nodes_below = first - work->nodes_merged_before[first];
        work->per_length[smaller(length, max_length)] += 2 * nodes - nodes_below;
        first -= nodes_below;
        nodes = nodes_below;
    }
}

/* Raising deep leaves has oversubscribed the code. Each round frees one longest codeword, by
 * giving a longest leaf a place beside the deepest leaf that has room below it. */
SHARED_FN void limit_lengths(int max_length, int *per_length) {
    int excess = -(1 << max_length);
    for (int length = 1; length <= max_length; length++)
        excess += per_length[length] << (max_length - length);
    for (; excess > 0; excess--) {
        int length = max_length - 1;
        while (per_length[length] == 0)
            length--;
        per_length[length]--;
        per_length[length + 1] += 2;
        per_length[max_length]--;
    }
}

TEAM_FN void assign_lengths(int symbols, int max_length, const struct huffman_workspace *work,
                            struct codeword *code) {
    for (int symbol = team_member(); symbol < symbols; symbol += TEAM_SIZE)
        code[symbol].length = 0;
    team_barrier();
    for (int length = max_length, first = 0; length > 0; first += work->per_length[length--])
        for (int i = team_member(); i < work->per_length[length]; i += TEAM_SIZE)
            code[work->sorted[first + i] % (1 << KEY_SYMBOL_BITS)].length = (uint16_t)length;
    team_barrier();
}

SHARED_FN uint16_t reverse_bits(uint32_t bits, int length) {
    bits = (bits & 0x00ff) << 8 | (bits >> 8 & 0x00ff);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    return (uint16_t)(bits >> (16 - length));
}

TEAM_FN void assign_bits(int symbols, int max_length, struct huffman_workspace *work,
                         struct codeword *code) {
    if (is_team_leader()) {
        work->next_code[0] = 0;
        for (int length = 1; length <= max_length; length++)
            work->next_code[length] = (work->next_code[length - 1] + work->per_length[length - 1])
                                      << 1;
        for (int symbol = 0; symbol < symbols; symbol++)
            code[symbol].bits = (uint16_t)work->next_code[code[symbol].length]++;
    }
    team_barrier();
    for (int symbol = team_member(); symbol < symbols; symbol += TEAM_SIZE)
        code[symbol].bits = reverse_bits(code[symbol].bits, code[symbol].length);
    team_barrier();
}

/* The counts sum to less than ENDLESS_KEY >> KEY_SYMBOL_BITS. */
TEAM_FN void build_code(const uint32_t *counts, int symbols, int max_length,
                        struct huffman_workspace *work, struct codeword *code) {
    const int used = sort_symbols(counts, symbols, work);
    if (is_team_leader()) {
        merge_lightest(used, work);
        count_lengths(used, max_length, work);
        limit_lengths(max_length, work->per_length);
    }
    assign_lengths(symbols, max_length, work, code);
    assign_bits(symbols, max_length, work, code);
}
