// A block surveys its chunk, and marks where matches can begin.
#pragma once

#include "kernels/png/encode_scratch.cuh"
#include "kernels/png/encoder/matches.h"

// All zero at the start.
struct Survey {
    int flat_samples, repeats;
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

DEVICE_FN const uint8_t *noted_sample(const chunk &chunk, int index) {
    static_assert(NOTED_STRIDE % WORD_BYTES == 0);
    return chunk.bytes + index * NOTED_STRIDE;
}

DEVICE_FN uint64_t first_word(const chunk &chunk, int sample) {
    return *reinterpret_cast<const uint64_t *>(noted_sample(chunk, sample));
}

DEVICE_FN bool has_repeats(const chunk &chunk, Survey &survey, uint16_t (&slots)[HASH_SLOTS]) {
    block_fill(slots, TWO_EMPTY_SLOTS);
    block_barrier();
    for_each_by_warps(0, sample_count(&chunk, NOTED_STRIDE), [&](int i, bool is_inside) {
        if (is_inside)
            lower_slot(slots, sample_hash(noted_sample(chunk, i)), i);
    });
    block_barrier();
    for (int i = threadIdx.x; i < sample_count(&chunk, SOUGHT_STRIDE); i += blockDim.x)
        if (sample_repeats(&chunk, slots, i))
            atomicAdd(&survey.repeats, 1);
    block_barrier();
    return survey.repeats >= ENOUGH_REPEATS;
}

DEVICE_FN bool is_worth_hashing(const chunk &chunk, Survey &survey, match_index &index) {
    const int samples = sample_count(&chunk, NOTED_STRIDE);
    for (int i = threadIdx.x; i < samples; i += blockDim.x)
        if (is_flat(first_word(chunk, i)))
            atomicAdd(&survey.flat_samples, 1);
    block_barrier();
    return is_often_flat(survey.flat_samples, samples) ||
           has_repeats(chunk, survey, index.anchors[0]);
}

DEVICE_FN void prepare_hashing(const chunk &chunk, Survey &survey, match_index &index) {
    const int samples = sample_count(&chunk, NOTED_STRIDE);
    for (int i = threadIdx.x; i < samples; i += blockDim.x) {
        const uint64_t word = first_word(chunk, i);
        if (!is_flat(word))
            for (int j = 0; j < WORD_BYTES; j++)
                atomicAdd(&survey.byte_counts[byte_of(word, j)], 1);
    }
    block_fill(index.anchors, TWO_EMPTY_SLOTS);
    block_barrier();
    for (int byte = threadIdx.x; byte < 256; byte += blockDim.x)
        index.literal_costs[byte] =
            literal_cost(survey.byte_counts[byte], samples - survey.flat_samples);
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

DEVICE_FN void note_anchor(const chunk &chunk, int position, match_index &index) {
    const anchor_place place = locate_anchor(position);
    lower_slot(index.anchors[place.quarter], anchor_hash(load_word(chunk.bytes + position)),
               place.offset);
}

// Leaves all anchors in the start marks.
template <bool Hashing>
DEVICE_FN void mark_slopes(const chunk &chunk, match_index &index) {
    const int first = Hashing ? -chunk.history / WORD_BITS : 0;
    for_each_by_warps(first, mask_words(&chunk), [&](int i, bool is_inside) {
        uint64_t anchors = 0;
        if (is_inside) {
            const slopes slopes = slopes_at(chunk, i * WORD_BITS);
            anchors = Hashing ? anchor_marks(&chunk, i * WORD_BITS, slopes) : 0;
            if (i >= 0) {
                index.marks.repeats[i] = repeat_marks(&chunk, i * WORD_BITS, slopes);
                index.marks.starts[i] = anchors;
            }
        }
        if (Hashing)
            for_each_anchor(i, anchors, [&](int position) { note_anchor(chunk, position, index); });
    });
}

// Adds the runs, and keeps only the anchors that have a candidate.
DEVICE_FN void mark_starts(const chunk &chunk, match_index &index) {
    marks &marks = index.marks;
    for_each_by_warps(0, mask_words(&chunk), [&](int i, bool is_inside) {
        const uint64_t anchors = is_inside ? marks.starts[i] : 0;
        if (is_inside)
            marks.starts[i] = run_marks(marks.repeats[i], marks.repeats[i + 1]);
        warp_barrier();
        for_each_anchor(i, anchors, [&](unsigned position) {
            if (has_candidate(&index, locate_anchor(int(position)), chunk.bytes + position))
                atomicOr(reinterpret_cast<uint32_t *>(marks.starts) + position / 32,
                         1U << position % 32);
        });
    });
}

DEVICE_FN void index_chunk(const chunk &chunk, Survey &survey, match_index &index) {
    if (is_worth_hashing(chunk, survey, index)) {
        prepare_hashing(chunk, survey, index);
        mark_slopes<true>(chunk, index);
    } else {
        mark_slopes<false>(chunk, index);
    }
    if (threadIdx.x == 0)
        index.marks.repeats[mask_words(&chunk)] = index.marks.starts[mask_words(&chunk)] = 0;
    block_barrier();
    mark_starts(chunk, index);
    block_barrier();
}
