// A block surveys its chunk, and marks where matches can begin.
#pragma once

#include "kernels/png/encode_scratch.cuh"
#include "kernels/png/encoder/matches.h"

// All zero at the start.
struct Survey {
    survey totals;
    uint32_t byte_counts[256];
};

constexpr uint32_t TWO_EMPTY_SLOTS = EMPTY_SLOT * 0x10001U;

// An atomic minimum, which the hardware lacks for 16 bits.
DEVICE_FN void lower_slot(uint16_t *slots, uint32_t index, uint32_t value) {
    uint32_t *pair = reinterpret_cast<uint32_t *>(slots) + index / 2;
    const uint32_t shift = index % 2 * 16;
    for (uint32_t expected = TWO_EMPTY_SLOTS; value < (expected >> shift & 0xffff);) {
        const uint32_t found =
            atomicCAS(pair, expected, (expected & ~(0xffffU << shift)) | value << shift);
        if (found == expected)
            return;
        expected = found;
    }
}

// Shares a range among the block. Whole warps call body(index, is_inside), and meet after each
// call: lanes that lower_slot() has set apart would otherwise run the rest of the loop apart.
template <typename Body>
DEVICE_FN void for_each_by_warps(int first, int end, Body body) {
    for (int i = first + int(threadIdx.x); i - lane_index() < end; i += int(blockDim.x)) {
        body(i, i < end);
        warp_barrier();
    }
}

DEVICE_FN uint64_t first_word(const chunk &chunk, int sample) {
    static_assert(NOTED_STRIDE % WORD_BYTES == 0);
    return *reinterpret_cast<const uint64_t *>(noted_sample(&chunk, sample));
}

DEVICE_FN void count_echoes(const chunk &chunk, survey &totals, uint16_t (&slots)[SAMPLE_SLOTS]) {
    block_fill(slots, TWO_EMPTY_SLOTS);
    block_barrier();
    const int first = first_sample(&chunk);
    for_each_by_warps(first, sample_count(&chunk, NOTED_STRIDE), [&](int i, bool is_inside) {
        if (!is_inside || is_flat(first_word(chunk, i)))
            return;
        if (i >= 0)
            atomicAdd(&totals.busy_samples, 1);
        lower_slot(slots, sample_hash(noted_sample(&chunk, i)), i - first);
    });
    block_barrier();
    for (int i = threadIdx.x; i < sample_count(&chunk, SOUGHT_STRIDE); i += blockDim.x) {
        const int offset = i * SOUGHT_STRIDE;
        if (is_flat(load_word(chunk.bytes + offset)))
            continue;
        const echo echo = seek_sample(&chunk, slots, offset);
        if (echo.kind != ECHO_NONE)
            atomicAdd(&totals.echoes[echo.kind], 1);
        if (echo.nearness > 0)
            atomicMax(&totals.nearness, echo.nearness);
    }
    block_barrier();
}

DEVICE_FN void price_literals(const chunk &chunk, Survey &survey, uint8_t (&costs)[256]) {
    for (int i = threadIdx.x; i < sample_count(&chunk, NOTED_STRIDE); i += blockDim.x) {
        const uint64_t word = first_word(chunk, i);
        if (!is_flat(word))
            for (int j = 0; j < WORD_BYTES; j++)
                atomicAdd(&survey.byte_counts[byte_of(word, j)], 1);
    }
    block_barrier();
    for (int byte = threadIdx.x; byte < 256; byte += blockDim.x) {
        costs[byte] = literal_cost(&survey.totals, survey.byte_counts[byte]);
        const int cost = warp_sum(int(survey.byte_counts[byte]) * costs[byte]);
        if (lane_index() == 0)
            atomicAdd(&survey.totals.busy_cost, cost);
    }
    block_barrier();
}

// Leaves the table of anchors empty, if it will be needed.
DEVICE_FN strategy survey_chunk(const chunk &chunk, Survey &survey, match_index &index) {
    count_echoes(chunk, survey.totals, index.samples);
    if (!may_be_worth_hashing(&chunk, &survey.totals))
        return {SEARCH_RUNS, false, OUT_OF_REACH};
    block_fill(index.anchors, TWO_EMPTY_SLOTS);
    price_literals(chunk, survey, index.literal_costs);
    return choose_strategy(&chunk, &survey.totals);
}

DEVICE_FN slopes slopes_at(const chunk &chunk, int offset) {
    slopes result = {0, 0};
    uint32_t previous = uint32_t{chunk.bytes[offset - 1]} << 24;
#pragma unroll
    for (int i = 0; i < WORD_BITS; i += GROUP_BYTES) {
        const Group group = load_group(chunk, (offset + i) / GROUP_BYTES);
#pragma unroll
        for (int j = 0; j < GROUP_BYTES; j += 4) {
            const uint32_t word = group.words[j / 4];
            add_slopes(&result, i + j, word, __funnelshift_l(previous, word, 8));
            previous = word;
        }
    }
    return result;
}

// Counted from zero, in a word that has so many.
DEVICE_FN int nth_set_bit(uint64_t word, int n) {
    const int in_low_half = __popc(uint32_t(word));
    int bit = n < in_low_half ? 0 : 32;
    n -= bit ? in_low_half : 0;
    const auto half = uint32_t(word >> bit);
    int below = 0;
#pragma unroll
    for (int step = 16; step > 0; step /= 2)
        if (__popc(half & ((1U << (below + step)) - 1)) <= n)
            below += step;
    return bit + below;
}

// The lanes hold consecutive words of a mask. Anchors come in clusters, so the warp deals them out
// evenly, and calls visit(position) for each.
template <typename Visit>
DEVICE_FN void for_each_anchor(int word_index, uint64_t anchors, Visit visit) {
    const int through = warp_inclusive_sum(__popcll(anchors));
    const int before = through - __popcll(anchors);
    const int total = warp_read(through, WARP_LANES - 1);
    for (int n = lane_index(); n - lane_index() < total; n += WARP_LANES) {
        int owner = 0;
#pragma unroll
        for (int step = WARP_LANES / 2; step > 0; step /= 2)
            if (warp_read(before, owner + step) <= n)
                owner += step;
        const int bit = nth_set_bit(warp_read(anchors, owner), n - warp_read(before, owner));
        if (n < total)
            visit((word_index - lane_index() + owner) * WORD_BITS + bit);
        warp_barrier();
    }
}

DEVICE_FN void note_anchor(const chunk &chunk, table_layout layout, int position,
                           match_index &index) {
    const anchor_place place = locate_anchor(&chunk, layout, position);
    lower_slot(index.anchors, place.slot, place.offset);
}

// Leaves all anchors in the start marks.
template <search Search>
DEVICE_FN void mark_slopes(const chunk &chunk, strategy strategy, match_index &index) {
    constexpr bool HASHES = Search != SEARCH_RUNS;
    const table_layout layout = table_layout_for(with_search(strategy, Search));
    const int first = HASHES ? table_start(&chunk, layout) / WORD_BITS : 0;
    for_each_by_warps(first, mask_words(&chunk), [&](int i, bool is_inside) {
        uint64_t anchors = 0;
        if (is_inside) {
            const slopes slopes = slopes_at(chunk, i * WORD_BITS);
            anchors = HASHES ? anchor_marks(&chunk, i * WORD_BITS, slopes) : 0;
            if (i >= 0) {
                index.marks.repeats[i] = repeat_marks(&chunk, i * WORD_BITS, slopes);
                index.marks.starts[i] = anchors;
            }
        }
        if (HASHES)
            for_each_anchor(i, anchors,
                            [&](int position) { note_anchor(chunk, layout, position, index); });
    });
}

// Adds the runs. A quick search keeps only the anchors that have a candidate.
DEVICE_FN void mark_starts(const chunk &chunk, search search, match_index &index) {
    marks &marks = index.marks;
    for_each_by_warps(0, mask_words(&chunk), [&](int i, bool is_inside) {
        const uint64_t anchors = is_inside ? marks.starts[i] : 0;
        if (is_inside)
            marks.starts[i] = run_marks(marks.repeats[i], marks.repeats[i + 1]) |
                              (search == SEARCH_THOROUGH ? anchors : 0);
        if (search != SEARCH_QUICK)
            return;
        warp_barrier();
        for_each_anchor(i, anchors, [&](unsigned position) {
            const anchor_place place = locate_anchor(&chunk, quick_layout(), int(position));
            if (has_candidate(&index, place, chunk.bytes + position))
                atomicOr(reinterpret_cast<uint32_t *>(marks.starts) + position / 32,
                         1U << position % 32);
        });
    });
}

DEVICE_FN strategy index_chunk(const chunk &chunk, Survey &survey, match_index &index) {
    const strategy strategy = survey_chunk(chunk, survey, index);
    if (strategy.search == SEARCH_THOROUGH)
        mark_slopes<SEARCH_THOROUGH>(chunk, strategy, index);
    else if (strategy.search == SEARCH_QUICK)
        mark_slopes<SEARCH_QUICK>(chunk, strategy, index);
    else
        mark_slopes<SEARCH_RUNS>(chunk, strategy, index);
    if (threadIdx.x == 0)
        index.marks.repeats[mask_words(&chunk)] = index.marks.starts[mask_words(&chunk)] = 0;
    block_barrier();
    mark_starts(chunk, strategy.search, index);
    block_barrier();
    return strategy;
}
