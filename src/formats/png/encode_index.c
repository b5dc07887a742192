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

/* Whether slopes_at() would find all bytes level, as in most of a drawing. This is quicker. */
SPECIALISED bool is_level(const uint8_t *bytes) {
#ifdef __SSE2__
    const __m128i before = _mm_set1_epi8((char)bytes[-1]);
    __m128i level = _mm_set1_epi8(-1);
    for (int i = 0; i < WORD_BITS; i += sizeof(__m128i))
        level = _mm_and_si128(
            level, _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(bytes + i)), before));
    return _mm_movemask_epi8(level) == 0xffff;
#else
    return memcmp(bytes, bytes - 1, WORD_BITS) == 0;
#endif
}

/* Indices of busy samples, ascending. Loops over such a list have no branches to mispredict. */
struct sample_list {
    int count;
    int16_t indices[MAX_CHUNK_BYTES / SOUGHT_STRIDE + 1];
};

SPECIALISED void list_busy(const struct chunk *chunk, int stride, int first, int end,
                           struct sample_list *list) {
    int count = 0;
    for (int i = first; i < end; i++) {
        list->indices[count] = (int16_t)i;
        count += !is_flat(load_word(chunk->bytes + (ptrdiff_t)i * stride));
    }
    list->count = count;
}

SPECIALISED void note_samples(const struct chunk *chunk, const struct sample_list *list,
                              uint16_t slots[SAMPLE_SLOTS]) {
    const int first = first_sample(chunk);
    for (int i = list->count - 1; i >= 0; i--)
        slots[sample_hash(noted_sample(chunk, list->indices[i]))] =
            (uint16_t)(list->indices[i] - first);
}

SPECIALISED void count_echoes(const struct chunk *chunk, const struct sample_list *busy,
                              uint16_t slots[SAMPLE_SLOTS], struct survey *survey) {
    struct sample_list list;
    memset(slots, EMPTY_SLOT & 0xff, SAMPLE_SLOTS * sizeof *slots);
    note_samples(chunk, busy, slots);
    list_busy(chunk, NOTED_STRIDE, first_sample(chunk), 0, &list);
    note_samples(chunk, &list, slots);
    list_busy(chunk, SOUGHT_STRIDE, 0, sample_count(chunk, SOUGHT_STRIDE), &list);
    for (int i = 0; i < list.count; i++) {
        const struct echo echo = seek_sample(chunk, slots, list.indices[i] * SOUGHT_STRIDE);
        if (echo.kind != ECHO_NONE)
            survey->echoes[echo.kind]++;
        if (echo.nearness > survey->nearness)
            survey->nearness = echo.nearness;
    }
}

SPECIALISED void price_literals(const struct chunk *chunk, const struct sample_list *busy,
                                struct survey *survey, uint8_t costs[256]) {
    uint32_t counts[256] = {0};
    for (int i = 0; i < busy->count; i++)
        for (int j = 0; j < WORD_BYTES; j++)
            counts[noted_sample(chunk, busy->indices[i])[j]]++;
    const uint8_t unseen_cost = literal_cost(survey, 0); /* spares most divisions */
    for (int byte = 0; byte < 256; byte++) {
        costs[byte] = counts[byte] ? literal_cost(survey, counts[byte]) : unseen_cost;
        survey->busy_cost += (int)counts[byte] * costs[byte];
    }
}

SPECIALISED struct strategy survey_chunk(const struct chunk *chunk, struct match_index *index) {
    struct sample_list busy;
    list_busy(chunk, NOTED_STRIDE, 0, sample_count(chunk, NOTED_STRIDE), &busy);
    struct survey survey = {.busy_samples = busy.count};
    count_echoes(chunk, &busy, index->samples, &survey);
    if (!may_be_worth_hashing(chunk, &survey))
        return (struct strategy){.search = SEARCH_RUNS};
    price_literals(chunk, &busy, &survey, index->literal_costs);
    return choose_strategy(chunk, &survey);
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

/* `start` is that of a quarter of the chunk, or half of the history. */
SPECIALISED void mark_quarter(struct chunk chunk, struct strategy strategy, int start,
                              struct match_index *index) {
    const struct table_layout layout = table_layout_for(strategy);
    struct anchor_list list;
    list.count = 0;
    const int size = smaller(chunk.size - start, QUARTER_BYTES);
    for (int offset = 0; offset < size; offset += WORD_BITS) {
        const int at = start + offset;
        const unsigned word = (unsigned)at / WORD_BITS;
        struct slopes slopes = {UINT64_MAX, 0};
        if (!is_level(chunk.bytes + at)) {
            slopes = slopes_at(chunk.bytes + at);
            const uint64_t anchors = anchor_marks(&chunk, at, slopes);
            list_anchors(anchors, offset, &list);
            if (start >= 0 && strategy.search == SEARCH_THOROUGH)
                index->marks.starts[word] = anchors;
        }
        if (start >= 0)
            index->marks.repeats[word] = repeat_marks(&chunk, at, slopes);
    }
    for (int i = list.count - 1; i >= 0; i--) {
        const struct anchor_place place = locate_in_quarter(&chunk, layout, start, list.offsets[i]);
        index->anchors[place.slot] = (uint16_t)place.offset;
    }
    if (start < 0 || strategy.search == SEARCH_THOROUGH)
        return;
    int kept = 0;
    for (int i = 0; i < list.count; i++) {
        const uint16_t offset = list.offsets[kept] = list.offsets[i];
        kept += has_candidate(index, locate_in_quarter(&chunk, layout, start, offset),
                              chunk.bytes + start + offset);
    }
    for (int i = 0; i < kept; i++) {
        const unsigned position = (unsigned)start + list.offsets[i];
        index->marks.starts[position / WORD_BITS] |= UINT64_C(1) << position % WORD_BITS;
    }
}

SPECIALISED void mark_anchors(const struct chunk *chunk, struct strategy strategy,
                              struct match_index *index) {
    memset(index->anchors, EMPTY_SLOT & 0xff, sizeof index->anchors);
    for (int start = table_start(chunk, table_layout_for(strategy)); start < chunk->size;
         start += QUARTER_BYTES)
        mark_quarter(*chunk, strategy, start, index);
}

VECTORISED static struct strategy build_index(const struct chunk *chunk,
                                              struct match_index *restrict index) {
    struct marks *marks = &index->marks;
    const int words = mask_words(chunk);
    memset(marks->starts, 0, (size_t)(words + 1) * sizeof *marks->starts);
    const struct strategy strategy = survey_chunk(chunk, index);
    if (strategy.search == SEARCH_THOROUGH) {
        mark_anchors(chunk, with_search(strategy, SEARCH_THOROUGH), index);
    } else if (strategy.search == SEARCH_QUICK) {
        mark_anchors(chunk, with_search(strategy, SEARCH_QUICK), index);
    } else {
        for (int i = 0, offset = 0; i < words; i++, offset += WORD_BITS)
            marks->repeats[i] = repeat_marks(chunk, offset, slopes_at(chunk->bytes + offset));
    }
    marks->repeats[words] = 0;
    for (int i = 0; i < words; i++)
        marks->starts[i] |= run_marks(marks->repeats[i], marks->repeats[i + 1]);
    return strategy;
}

struct strategy index_chunk(const struct chunk *chunk, struct match_index *restrict index) {
    return build_index(chunk, index);
}
