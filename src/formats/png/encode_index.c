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

enum { LISTED_AT_ONCE = 8 };

/* Offsets in a quarter, ascending. Loops over such a list have no branches to mispredict. */
struct anchor_list {
    int count;
    uint16_t offsets[QUARTER_BYTES / 2 + LISTED_AT_ONCE]; /* no two anchors are adjacent */
};

SPECIALISED void list_anchors(uint64_t anchors, int offset, struct anchor_list *list) {
    const uint64_t stop = UINT64_C(1) << (WORD_BITS - 1);
    uint16_t *next = list->offsets + list->count;
    list->count += __builtin_popcountll(anchors);
    while (anchors)
        for (int i = 0; i < LISTED_AT_ONCE; i++, anchors &= anchors - 1)
            *next++ = (uint16_t)(offset + lowest_set_bit(anchors | stop));
}

/* `start` is that of a quarter, or of the history. */
SPECIALISED void mark_quarter(struct chunk chunk, int start, struct match_index *index) {
    struct anchor_list list;
    list.count = 0;
    const int size = smaller(chunk.size - start, QUARTER_BYTES);
    for (int offset = 0; offset < size; offset += WORD_BITS) {
        const struct slopes slopes = slopes_at(chunk.bytes + start + offset);
        if (start >= 0)
            index->marks.repeats[(start + offset) / WORD_BITS] =
                repeat_marks(&chunk, start + offset, slopes);
        if (slopes.rising)
            list_anchors(anchor_marks(&chunk, start + offset, slopes), offset, &list);
    }
    const int quarter = locate_anchor(start).quarter;
    const uint8_t *bytes = chunk.bytes + start;
    for (int i = list.count - 1; i >= 0; i--)
        index->anchors[quarter][anchor_hash(load_word(bytes + list.offsets[i]))] = list.offsets[i];
    if (start < 0)
        return;
    int kept = 0;
    for (int i = 0; i < list.count; i++) {
        const uint16_t offset = list.offsets[kept] = list.offsets[i];
        kept += has_candidate(index, (struct anchor_place){quarter, offset}, bytes + offset);
    }
    for (int i = 0; i < kept; i++) {
        const unsigned position = (unsigned)start + list.offsets[i];
        index->marks.starts[position / WORD_BITS] |= UINT64_C(1) << position % WORD_BITS;
    }
}

VECTORISED static void build_index(const struct chunk *chunk, struct match_index *restrict index) {
    struct marks *marks = &index->marks;
    const int words = mask_words(chunk);
    memset(marks->starts, 0, (size_t)(words + 1) * sizeof *marks->starts);
    if (is_worth_hashing(chunk, index->anchors[0])) {
        estimate_literal_costs(chunk, index->literal_costs);
        memset(index->anchors, EMPTY_SLOT & 0xff, sizeof index->anchors);
        for (int start = -chunk->history; start < chunk->size; start += QUARTER_BYTES)
            mark_quarter(*chunk, start, index);
    } else {
        for (int i = 0, offset = 0; i < words; i++, offset += WORD_BITS)
            marks->repeats[i] = repeat_marks(chunk, offset, slopes_at(chunk->bytes + offset));
    }
    marks->repeats[words] = 0;
    for (int i = 0; i < words; i++)
        marks->starts[i] |= run_marks(marks->repeats[i], marks->repeats[i + 1]);
}

void index_chunk(const struct chunk *chunk, struct match_index *restrict index) {
    build_index(chunk, index);
}
