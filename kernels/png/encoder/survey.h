/* A look at samples of a chunk. It tells how much of the chunk is flat, how much recurs, and
 * roughly what each byte would cost as a literal. */
#pragma once

#include "kernels/png/encoder/chunking.h"

enum {
    SAMPLE_BYTES = 4 * WORD_BYTES,

    /* Samples are noted at one stride and sought at another. The two have no common factor, so a
     * repeat at any distance brings some pairs of them together. */
    NOTED_STRIDE = 96,
    SOUGHT_STRIDE = 95,

    /* Each slot holds the lowest number of a noted sample with that hash, or EMPTY_SLOT. */
    SAMPLE_HASH_BITS = 12,
    SAMPLE_SLOTS = 1 << SAMPLE_HASH_BITS,
    EMPTY_SLOT = 0xffff,

    LONG_ECHO_BYTES = 256,
    LONG_ECHO_BUSY_WORDS = 8,
    OUT_OF_REACH = DEFLATE_WINDOW + 1,
};

/* How a sought sample recurs among the noted. Each kind is less likely to be chance than the one
 * before. */
enum echo_kind {
    ECHO_NONE,
    ECHO_SMOOTH,  /* the whole sample */
    ECHO_ROUGH,   /* its first word, which has a large residual */
    ECHO_CERTAIN, /* both of those, or a long stretch */
    ECHO_FAR,     /* long, and beyond the sure reach of a quick search */
    ECHO_KINDS
};

struct echo {
    enum echo_kind kind;
    int nearness; /* of a long one: OUT_OF_REACH less its distance */
};

/* A word is busy unless it is flat, and a sample is if its first word is. Only those are noted and
 * sought: runs serve the others. */
struct survey {
    int busy_samples;       /* of those noted in the chunk itself */
    int echoes[ECHO_KINDS]; /* but for ECHO_NONE */
    int busy_cost;          /* of those samples' first words as literals, in bits */
    int nearness;           /* the greatest of any echo */
};

SHARED_FN int sample_count(const struct chunk *chunk, int stride) {
    return (chunk->size + stride - SAMPLE_BYTES) / stride;
}

/* The chunk's own samples count from 0, and the history's back from there. */
SHARED_FN int first_sample(const struct chunk *chunk) {
    return -chunk->history / NOTED_STRIDE;
}

SHARED_FN const uint8_t *noted_sample(const struct chunk *chunk, int index) {
    return chunk->bytes + (ptrdiff_t)index * NOTED_STRIDE;
}

/* Whether a residual is below -8 or above 7. */
SHARED_FN bool is_rough(uint64_t word) {
    return ((word ^ word << 1) & UINT64_C(0xf0f0f0f0f0f0f0f0)) != 0;
}

/* Of as much as has to recur. */
SHARED_FN uint32_t sample_hash(const uint8_t *sample) {
    const uint64_t word = load_word(sample);
    const uint64_t whole = digest_words(sample, SAMPLE_BYTES);
    return hash_word(is_rough(word) ? word : whole, SAMPLE_HASH_BITS);
}

SHARED_FN bool is_long_echo(const uint8_t *bytes, int length) {
    if (length < LONG_ECHO_BYTES)
        return false;
    int busy_words = 0;
    for (int i = 0; i < LONG_ECHO_BYTES; i += WORD_BYTES)
        busy_words += !is_flat(load_word(bytes + i));
    return busy_words >= LONG_ECHO_BUSY_WORDS;
}

/* The sought sample is busy. */
SHARED_FN struct echo seek_sample(const struct chunk *chunk, const uint16_t slots[SAMPLE_SLOTS],
                                  int offset) {
    const uint8_t *sought = chunk->bytes + offset;
    const uint64_t word = load_word(sought);
    const int slot = slots[sample_hash(sought)];
    /* An empty slot is compared too, with the first sample, since a branch would be a coin toss. */
    const int noted = (first_sample(chunk) + (slot == EMPTY_SLOT ? 0 : slot)) * NOTED_STRIDE;
    struct echo echo = {ECHO_NONE, 0};
    if (word != load_word(chunk->bytes + noted) || noted == offset)
        return echo;
    const int later = noted > offset ? noted : offset;
    const int length =
        common_length(sought, chunk->bytes + noted, smaller(chunk->size - later, LONG_ECHO_BYTES));
    const int distance = later - smaller(noted, offset);
    if (is_long_echo(sought, length)) {
        echo.kind = distance > QUARTER_BYTES ? ECHO_FAR : ECHO_CERTAIN;
        echo.nearness = OUT_OF_REACH - distance;
    } else if (is_rough(word)) {
        echo.kind = length >= SAMPLE_BYTES ? ECHO_CERTAIN : ECHO_ROUGH;
    } else if (length >= SAMPLE_BYTES) {
        echo.kind = ECHO_SMOOTH;
    }
    return echo;
}

/* In bits. `count` is the byte's among the first words of the busy samples. */
SHARED_FN uint8_t literal_cost(const struct survey *survey, uint32_t count) {
    const uint32_t total = (uint32_t)survey->busy_samples * WORD_BYTES + 256;
    const uint32_t rarity = total * 3 / 2 / (count + 1); /* the half rounds to nearest */
    return (uint8_t)(rarity < 2 ? 1 : floor_log2(rarity));
}
