// A block surveys its chunk, and marks where matches can begin.
#pragma once

#include "kernels/png/encode_scratch.cuh"
#include "kernels/shared/encoder/matches.h"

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
    for (int i = threadIdx.x; i < sample_count(&chunk, NOTED_STRIDE); i += blockDim.x)
        lower_slot(slots, sample_hash(noted_sample(chunk, i)), i);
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

DEVICE_FN void note_anchors(const chunk &chunk, int offset, uint64_t anchors, match_index &index) {
    const anchor_place place = locate_anchor(offset);
    for (; anchors; anchors &= anchors - 1) {
        const int bit = lowest_set_bit(anchors);
        lower_slot(index.anchors[place.quarter], anchor_hash(load_word(chunk.bytes + offset + bit)),
                   place.offset + bit);
    }
}

template <bool Hashing>
DEVICE_FN void mark_slopes(const chunk &chunk, match_index &index) {
    const int first = Hashing ? -chunk.history : 0;
    for (int offset = first + int(threadIdx.x) * WORD_BITS; offset < chunk.size;
         offset += int(blockDim.x) * WORD_BITS) {
        const slopes slopes = slopes_at(chunk, offset);
        const uint64_t anchors = Hashing ? anchor_marks(&chunk, offset, slopes) : 0;
        note_anchors(chunk, offset, anchors, index);
        if (offset >= 0) {
            index.marks.repeats[offset / WORD_BITS] = repeat_marks(&chunk, offset, slopes);
            index.marks.starts[offset / WORD_BITS] = anchors;
        }
    }
}

DEVICE_FN uint64_t with_candidates(const chunk &chunk, int offset, uint64_t anchors,
                                   const match_index &index) {
    const anchor_place first = locate_anchor(offset);
    uint64_t kept = 0;
    for (; anchors; anchors &= anchors - 1) {
        const int bit = lowest_set_bit(anchors);
        if (has_candidate(&index, {first.quarter, first.offset + bit}, chunk.bytes + offset + bit))
            kept |= uint64_t{1} << bit;
    }
    return kept;
}

DEVICE_FN void index_chunk(const chunk &chunk, Survey &survey, match_index &index) {
    if (is_worth_hashing(chunk, survey, index)) {
        prepare_hashing(chunk, survey, index);
        mark_slopes<true>(chunk, index);
    } else {
        mark_slopes<false>(chunk, index);
    }
    marks &marks = index.marks;
    const int words = mask_words(&chunk);
    if (threadIdx.x == 0)
        marks.repeats[words] = marks.starts[words] = 0;
    block_barrier();
    for (int i = threadIdx.x; i < words; i += blockDim.x)
        marks.starts[i] = with_candidates(chunk, i * WORD_BITS, marks.starts[i], index) |
                          run_marks(marks.repeats[i], marks.repeats[i + 1]);
    block_barrier();
}
