/* The places in a chunk where a match can begin, as masks of one bit a byte: where a run starts,
 * and at anchors. An anchor is a byte that rises above the one before it, which did not. Few bytes
 * are anchors, yet the same ones are in every copy of a string. */
#pragma once

#include "kernels/png/encoder/chunking.h"

enum {
    /* Shorter matches gain next to nothing, and with this no two start in one aligned word. */
    SHORTEST_MATCH = WORD_BYTES,
    MASK_WORDS = MAX_CHUNK_BYTES / WORD_BITS,
};

struct marks {
    uint64_t repeats[MASK_WORDS + 1]; /* equal to the byte before */
    uint64_t starts[MASK_WORDS + 1];  /* where a run begins, and anchors that have a candidate */
};

/* How each of 64 bytes stands to the one before it. */
struct slopes {
    uint64_t level, rising;
};

/* Gathers the top bits of four bytes. */
SHARED_FN uint64_t top_bits(uint32_t bytes) {
    return (bytes & 0x80808080U) * 0x00204081U >> 28;
}

/* Adds bytes `index` to `index` + 3, given with the four that start one earlier. */
SHARED_FN void add_slopes(struct slopes *slopes, int index, uint32_t bytes, uint32_t before) {
    const uint32_t low = 0x7f7f7f7fU;
    const uint32_t difference = bytes ^ before;
    const uint32_t low_bits_rise = (bytes & low) + (~before & low);
    slopes->level |= top_bits(~(((difference & low) + low) | difference)) << index;
    slopes->rising |= top_bits((difference & bytes) | (~difference & low_bits_rise)) << index;
}

/* These two give the marks of the 64 bytes at `offset`, which is negative in the history. */
SHARED_FN uint64_t repeat_marks(const struct chunk *chunk, int offset, struct slopes slopes) {
    return slopes.level & lowest_bits(chunk->size - offset);
}

SHARED_FN uint64_t anchor_marks(const struct chunk *chunk, int offset, struct slopes slopes) {
    const uint64_t rose_before = chunk->bytes[offset - 1] > chunk->bytes[offset - 2];
    return slopes.rising & ~(slopes.rising << 1 | rose_before) &
           lowest_bits(chunk->size - offset - WORD_BYTES + 1);
}

/* The bits that begin SHORTEST_MATCH set bits, which may reach into the next word. */
SHARED_FN uint64_t run_marks(uint64_t repeats, uint64_t next) {
    uint64_t runs = repeats;
    UNROLLED
    for (int shift = 1; shift < SHORTEST_MATCH; shift++)
        runs &= repeats >> shift | next << (WORD_BITS - shift);
    return runs;
}

SHARED_FN int mask_words(const struct chunk *chunk) {
    return (chunk->size + WORD_BITS - 1) / WORD_BITS;
}

/* The first position from `start` on whose bit is `wanted`, or `end`. */
SHARED_FN int find_mark(const uint64_t *mask, bool wanted, int start, int end) {
    const uint64_t flip = wanted ? 0 : UINT64_MAX;
    unsigned index = (unsigned)start / WORD_BITS;
    uint64_t word = (mask[index] ^ flip) & UINT64_MAX << (unsigned)start % WORD_BITS;
    while (!word) {
        if ((int)(++index * WORD_BITS) >= end)
            return end;
        word = mask[index] ^ flip;
    }
    return smaller((int)(index * WORD_BITS) + lowest_set_bit(word), end);
}

SHARED_FN bool is_marked(const uint64_t *mask, int position) {
    return mask[(unsigned)position / WORD_BITS] >> (unsigned)position % WORD_BITS & 1;
}
