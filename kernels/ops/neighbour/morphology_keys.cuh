// Samples are compared a word at a time, as keys of which the least always wins.
#pragma once

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"
#include "kernels/ops/neighbour/morphology.h"

constexpr uint32_t NO_KEYS = UINT32_MAX; // stands beyond the edge, and wins against nothing

template <typename Sample>
struct Keys {
    static constexpr bool FLOATS = std::is_same_v<Sample, float>;
    static constexpr int PER_WORD = sizeof(uint32_t) / sizeof(Sample);

    uint32_t flip;

    explicit Keys(const morphology_params &params)
        : flip((params.greatest ? UINT32_MAX : 0) ^ (FLOATS ? 1U << 31 : 0)) {
    }
    DEVICE_FN uint32_t of(uint32_t samples) const {
        return (FLOATS ? ordered_bits(static_cast<int32_t>(samples)) : samples) ^ flip;
    }
    DEVICE_FN uint32_t samples(uint32_t keys) const {
        return FLOATS ? ordered_bits(static_cast<int32_t>(keys ^ flip)) : keys ^ flip;
    }

    // Hopper compares halves in one instruction, but not bytes. A half's upper byte decides.
    static DEVICE_FN uint32_t least(uint32_t a, uint32_t b, uint32_t c) {
        if constexpr (PER_WORD == 4)
            return __byte_perm(Keys<uint16_t>::least(a << 8, b << 8, c << 8),
                               Keys<uint16_t>::least(a, b, c), 0x7351);
        else
            return least(least(a, b), c);
    }
    static DEVICE_FN uint32_t least(uint32_t a, uint32_t b) {
        if constexpr (PER_WORD == 4)
            return __byte_perm(__vminu2(a << 8, b << 8), __vminu2(a, b), 0x7351);
        else
            return FLOATS ? min(a, b) : __vminu2(a, b);
    }

    // The keys of samples from `first` on, which may lie anywhere in or around a row.
    template <int Count>
    DEVICE_FN void load(Packet<Sample, Count> &keys, const uint8_t *row, int64_t first,
                        int64_t length) const {
        const Sample *from = reinterpret_cast<const Sample *>(row) + first;
        if (first >= 0 && first + Count <= length && keys.is_aligned(from)) {
            keys.load_aligned(from);
        } else {
            const Packet<Sample, PER_WORD> beyond = {{samples(NO_KEYS)}};
#pragma unroll
            for (int i = 0; i < Count; i++)
                keys.set(i, first + i >= 0 && first + i < length ? from[i] : beyond.get(0));
        }
#pragma unroll
        for (uint32_t &word : keys.words)
            word = of(word);
    }

    template <int Count>
    DEVICE_FN void store(Packet<Sample, Count> keys, uint8_t *row, int64_t first,
                         int64_t length) const {
#pragma unroll
        for (uint32_t &word : keys.words)
            word = samples(word);
        keys.store(row, first, length);
    }
};
