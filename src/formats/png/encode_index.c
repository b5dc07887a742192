#include "formats/png/encode_index.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/vectorise.h"

/* Compilers do not turn comparisons into bit masks by themselves. */
SPECIALISED struct slopes slopes_at(const uint8_t *bytes) {
    struct slopes slopes = {0, 0};
#ifdef __SSE2__
    for (int i = 0; i < WORD_BITS; i += sizeof(__m128i)) {
        const __m128i these = _mm_loadu_si128((const __m128i *)(bytes + i));
        const __m128i before = _mm_loadu_si128((const __m128i *)(bytes + i - 1));
        const __m128i no_higher = _mm_cmpeq_epi8(_mm_min_epu8(these, before), these);
        slopes.level |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(these, before)) << i;
        slopes.rising |= (uint64_t)_mm_movemask_epi8(no_higher) << i;
    }
    slopes.rising = ~slopes.rising;
#else
    for (int i = 0; i < WORD_BITS; i += sizeof(uint32_t))
        add_slopes(&slopes, i, (uint32_t)load_word(bytes + i), (uint32_t)load_word(bytes + i - 1));
#endif
    return slopes;
}

SPECIALISED uint64_t first_word(const struct chunk *chunk, int sample) {
    return load_word(chunk->bytes + (ptrdiff_t)sample * NOTED_STRIDE);
}

SPECIALISED bool has_repeats(const struct chunk *chunk, uint16_t slots[HASH_SLOTS]) {
    memset(slots, EMPTY_SLOT & 0xff, HASH_SLOTS * sizeof *slots);
    for (int i = sample_count(chunk, NOTED_STRIDE) - 1; i >= 0; i--)
        slots[sample_hash(chunk->bytes + (ptrdiff_t)i * NOTED_STRIDE)] = (uint16_t)i;
    const int sought = sample_count(chunk, SOUGHT_STRIDE);
    int repeats = 0;
    for (int i = 0; i < sought && repeats < ENOUGH_REPEATS; i++)
        repeats += sample_repeats(chunk, slots, i);
    return repeats >= ENOUGH_REPEATS;
}

SPECIALISED bool is_worth_hashing(const struct chunk *chunk, uint16_t slots[HASH_SLOTS]) {
    const int samples = sample_count(chunk, NOTED_STRIDE);
    int flat = 0;
    for (int i = 0; i < samples; i++)
        flat += is_flat(first_word(chunk, i));
    return is_often_flat(flat, samples) || has_repeats(chunk, slots);
}

SPECIALISED void estimate_literal_costs(const struct chunk *chunk, uint8_t costs[256]) {
    uint32_t counts[256] = {0};
    int words = 0;
    for (int i = 0; i < sample_count(chunk, NOTED_STRIDE); i++) {
        const uint64_t word = first_word(chunk, i);
        if (is_flat(word))
            continue;
        words++;
        for (int j = 0; j < WORD_BYTES; j++)
            counts[byte_of(word, j)]++;
    }
    for (int byte = 0; byte < 256; byte++)
        costs[byte] = literal_cost(counts[byte], words);
}

SPECIALISED void note_anchors(const struct chunk *chunk, int offset, uint64_t anchors,
                              struct match_index *index) {
    const struct anchor_place place = locate_anchor(offset);
    for (; anchors; anchors &= anchors - 1) {
        const int bit = lowest_set_bit(anchors);
        uint16_t *slot =
            &index->anchors[place.quarter][anchor_hash(load_word(chunk->bytes + offset + bit))];
        *slot = (uint16_t)smaller(*slot, place.offset + bit);
    }
}

SPECIALISED void mark(struct chunk chunk, bool hashing, struct match_index *index) {
    for (int offset = hashing ? -chunk.history : 0; offset < chunk.size; offset += WORD_BITS) {
        const struct slopes slopes = slopes_at(chunk.bytes + offset);
        const uint64_t anchors = hashing ? anchor_marks(&chunk, offset, slopes) : 0;
        note_anchors(&chunk, offset, anchors, index);
        if (offset >= 0) {
            index->marks.repeats[offset / WORD_BITS] = repeat_marks(&chunk, offset, slopes);
            index->marks.starts[offset / WORD_BITS] = anchors;
        }
    }
    struct marks *marks = &index->marks;
    const int words = mask_words(&chunk);
    marks->repeats[words] = marks->starts[words] = 0;
    for (int i = 0; i < words; i++)
        marks->starts[i] |= run_marks(marks->repeats[i], marks->repeats[i + 1]);
}

VECTORISED void index_chunk(const struct chunk *chunk, struct match_index *index) {
    if (is_worth_hashing(chunk, index->anchors[0])) {
        estimate_literal_costs(chunk, index->literal_costs);
        memset(index->anchors, EMPTY_SLOT & 0xff, sizeof index->anchors);
        mark(*chunk, true, index);
    } else {
        mark(*chunk, false, index);
    }
}
