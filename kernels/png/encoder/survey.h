/* A look at samples of a chunk. It tells whether hashing is worth its time, which it is not on a
 * photograph, and roughly what each byte would cost as a literal. */
#pragma once

#include "kernels/png/encoder/chunking.h"

enum {
    SAMPLE_WORDS = 4,
    SAMPLE_BYTES = SAMPLE_WORDS * WORD_BYTES,

    /* Samples are noted at one stride and sought at another. The two have no common factor, so a
     * repeat at any distance brings some pairs of them together. */
    NOTED_STRIDE = 96,
    SOUGHT_STRIDE = 95,

    /* Each slot holds the lowest index of a noted sample with that hash, or EMPTY_SLOT. */
    HASH_BITS = 11,
    HASH_SLOTS = 1 << HASH_BITS,
    EMPTY_SLOT = 0xffff,

    ENOUGH_REPEATS = 3,
};

SHARED_FN int sample_count(const struct chunk *chunk, int stride) {
    return (chunk->size + stride - SAMPLE_BYTES) / stride;
}

/* Drawings and screenshots show themselves by the share of noted samples that start flat. */
SHARED_FN bool is_often_flat(int flat_samples, int samples) {
    return flat_samples * 8 > samples * 3;
}

SHARED_FN uint32_t sample_hash(const uint8_t *sample) {
    uint64_t mixed = 0;
    for (int i = 0; i < SAMPLE_BYTES; i += WORD_BYTES)
        mixed = mixed * 3 + load_word(sample + i);
    return hash_word(mixed, HASH_BITS);
}

/* Tiles and patterns show themselves by sought samples that were noted at another place. Those
 * with a flat word do not count: they recur by chance, and runs serve them. */
SHARED_FN bool sample_repeats(const struct chunk *chunk, const uint16_t slots[HASH_SLOTS],
                              int index) {
    const int offset = index * SOUGHT_STRIDE;
    const int slot = slots[sample_hash(chunk->bytes + offset)];
    /* An empty slot is compared too, with the first sample, since a branch would be a coin toss. */
    const int noted_offset = (slot == EMPTY_SLOT ? 0 : slot) * NOTED_STRIDE;
    for (int i = 0; i < SAMPLE_BYTES; i += WORD_BYTES) {
        const uint64_t word = load_word(chunk->bytes + offset + i);
        if (word != load_word(chunk->bytes + noted_offset + i) || is_flat(word))
            return false;
    }
    return noted_offset != offset;
}

/* In bits. `count` is the byte's among the first words of the noted samples that are not flat, of
 * which there are `words`. */
SHARED_FN uint8_t literal_cost(uint32_t count, int words) {
    const uint32_t total = (uint32_t)words * WORD_BYTES + 256;
    const uint32_t rarity = total * 3 / 2 / (count + 1); /* the half rounds to nearest */
    return (uint8_t)(rarity < 2 ? 1 : floor_log2(rarity));
}
