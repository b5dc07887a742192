/* Plans a chunk's DEFLATE block from its counts: the codes, the header that describes them, and
 * the exact size, which decides whether the chunk is stored instead. */
#pragma once

#include "kernels/png/encoder/chunking.h"
#include "kernels/png/encoder/symbols.h"

enum {
    ALL_SYMBOLS = LITERAL_LENGTH_SYMBOLS + DISTANCE_SYMBOLS,
    BLOCK_TYPE_BITS = 3,
    MAX_HEADER_BITS = BLOCK_TYPE_BITS + 14 + 3 * PRECODE_SYMBOLS + MAX_PRECODE_BITS * ALL_SYMBOLS,
    HEADER_WORDS = MAX_HEADER_BITS / 32 + 1,

    /* All blocks but the last are followed by an empty stored one, to end on a byte. This is its
     * length and the complement of that. */
    EMPTY_BLOCK_BYTES = 4,
};

#define EMPTY_BLOCK_LENGTHS UINT32_C(0xffff0000)

struct block_plan {
    struct symbol_codes codes;
    uint32_t header[HEADER_WORDS]; /* zero after its last bit, to the end of that word */
    int header_bits;
    bool is_stored;
    int size; /* in bytes, with the empty block */
};

/* One symbol of the precode. */
struct header_item {
    uint8_t symbol, extra;
};

struct block_workspace {
    struct huffman_workspace huffman;
    uint8_t lengths[ALL_SYMBOLS + 1];
    struct header_item items[ALL_SYMBOLS];
    int literal_length_count, distance_count, item_count;
    uint32_t precode_counts[PRECODE_SYMBOLS];
    struct codeword precode[PRECODE_SYMBOLS];
};

SHARED_FN int without_unused_end(const struct codeword *code, int symbols) {
    while (code[symbols - 1].length == 0)
        symbols--;
    return symbols;
}

/* Puts the lengths of both codes in one list, which ends with a length that no code has. */
TEAM_FN void list_lengths(const struct symbol_codes *codes, struct block_workspace *work) {
    const int first = without_unused_end(codes->literal_length, LITERAL_LENGTH_SYMBOLS);
    const int second = without_unused_end(codes->distance, DISTANCE_SYMBOLS);
    for (int i = team_member(); i < first; i += TEAM_SIZE)
        work->lengths[i] = (uint8_t)codes->literal_length[i].length;
    for (int i = team_member(); i < second; i += TEAM_SIZE)
        work->lengths[first + i] = (uint8_t)codes->distance[i].length;
    for (int i = team_member(); i < PRECODE_SYMBOLS; i += TEAM_SIZE)
        work->precode_counts[i] = 0;
    if (is_team_leader()) {
        work->lengths[first + second] = UINT8_MAX;
        work->literal_length_count = first;
        work->distance_count = second;
    }
    team_barrier();
}

/* The item for the start of `run` lengths of one value. Sets *covered to how many it stands for. */
SHARED_FN struct header_item item_for_run(int length, int run, bool follows_same, int *covered) {
    struct header_item item = {(uint8_t)length, 0};
    *covered = 1;
    if (run >= 3 && (length == 0 || follows_same)) {
        const bool is_long = length == 0 && run >= 11;
        *covered = smaller(run, length == 0 ? 138 : 6);
        item.symbol = is_long ? REPEAT_ZERO_LONG : length == 0 ? REPEAT_ZERO : REPEAT_PREVIOUS;
        item.extra = (uint8_t)(*covered - (is_long ? 11 : 3));
    }
    return item;
}

SHARED_FN void list_items(struct block_workspace *work) {
    int count = 0;
    for (int start = 0, end = 0; work->lengths[start] != UINT8_MAX; start = end) {
        const int length = work->lengths[start];
        while (work->lengths[++end] == length)
            ;
        for (int i = start, covered; i < end; i += covered) {
            const struct header_item item = item_for_run(length, end - i, i > start, &covered);
            work->precode_counts[item.symbol]++;
            work->items[count++] = item;
        }
    }
    work->item_count = count;
}

struct header_writer {
    uint32_t *word;
    struct bit_string pending;
};

SHARED_FN void put_header_bits(struct header_writer *writer, int bits, int length) {
    append_bits(&writer->pending, (uint64_t)bits, length);
    *writer->word = (uint32_t)writer->pending.bits;
    const int full = writer->pending.length / 32;
    writer->word += full;
    writer->pending.bits >>= 32 * full;
    writer->pending.length %= 32;
}

SHARED_FN int item_extra_bits(int symbol) {
    return symbol < REPEAT_PREVIOUS ? 0 : symbol == REPEAT_ZERO_LONG ? 7 : symbol - 14;
}

SHARED_FN void write_header(bool is_final, const struct block_workspace *work,
                            struct block_plan *plan) {
    int precode_count = PRECODE_SYMBOLS;
    while (work->precode[precode_symbol_at(precode_count - 1)].length == 0)
        precode_count--;
    struct header_writer writer = {plan->header, {0, 0}};
    put_header_bits(&writer, BLOCK_DYNAMIC << 1 | (int)is_final, BLOCK_TYPE_BITS);
    put_header_bits(&writer, work->literal_length_count - FIRST_LENGTH_SYMBOL, 5);
    put_header_bits(&writer, work->distance_count - 1, 5);
    put_header_bits(&writer, precode_count - 4, 4);
    for (int i = 0; i < precode_count; i++)
        put_header_bits(&writer, work->precode[precode_symbol_at(i)].length, 3);
    for (int i = 0; i < work->item_count; i++) {
        const struct header_item item = work->items[i];
        const struct codeword codeword = work->precode[item.symbol];
        put_header_bits(&writer, codeword.bits | item.extra << codeword.length,
                        codeword.length + item_extra_bits(item.symbol));
    }
    *writer.word = (uint32_t)writer.pending.bits;
    plan->header_bits = (int)(writer.word - plan->header) * 32 + writer.pending.length;
}

TEAM_FN int symbol_bits(const struct symbol_counts *counts, const struct symbol_codes *codes) {
    int bits = 0;
    for (int i = team_member(); i < LITERAL_LENGTH_SYMBOLS; i += TEAM_SIZE)
        bits += (int)counts->literal_length[i] * codes->literal_length[i].length;
    for (int i = FIRST_LENGTH_SYMBOL + team_member(); i < LITERAL_LENGTH_SYMBOLS; i += TEAM_SIZE)
        bits += (int)counts->literal_length[i] * length_extra_bits(i - FIRST_LENGTH_SYMBOL);
    for (int i = team_member(); i < DISTANCE_SYMBOLS; i += TEAM_SIZE)
        bits += (int)counts->distance[i] * (codes->distance[i].length + distance_extra_bits(i));
    return team_sum(bits);
}

/* The counts include the one END_OF_BLOCK. */
TEAM_FN void plan_block(const struct chunk *chunk, const struct symbol_counts *counts,
                        struct block_workspace *work, struct block_plan *plan) {
    build_code(counts->literal_length, LITERAL_LENGTH_SYMBOLS, LONGEST_CODEWORD, &work->huffman,
               plan->codes.literal_length);
    build_code(counts->distance, DISTANCE_SYMBOLS, LONGEST_CODEWORD, &work->huffman,
               plan->codes.distance);
    list_lengths(&plan->codes, work);
    if (is_team_leader())
        list_items(work);
    team_barrier();
    build_code(work->precode_counts, PRECODE_SYMBOLS, MAX_PRECODE_BITS, &work->huffman,
               work->precode);
    const int body_bits = symbol_bits(counts, &plan->codes);
    if (is_team_leader()) {
        write_header(is_last_chunk(chunk), work, plan);
        const int end_bits = is_last_chunk(chunk) ? 0 : BLOCK_TYPE_BITS + 8 * EMPTY_BLOCK_BYTES;
        const int size = (plan->header_bits + body_bits + end_bits + 7) / 8;
        plan->is_stored = size >= stored_size(chunk);
        plan->size = smaller(size, stored_size(chunk));
    }
    team_barrier();
}
