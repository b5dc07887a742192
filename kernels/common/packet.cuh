// A thread's run of consecutive samples, held in registers and moved in the widest pieces that fit.
#pragma once

#include <type_traits>

#include "kernels/common/intrinsics.cuh"

template <typename Sample, int Count>
struct Packet {
    static constexpr int BYTES = Count * sizeof(Sample);
    static constexpr int WORDS = BYTES / 4;
    static constexpr int PER_WORD = 4 / sizeof(Sample);
    static constexpr int BITS = 8 * sizeof(Sample);
    static_assert(BYTES % 4 == 0, "a packet is whole words");

    // Index these with constants only, or the compiler moves them to slow local memory.
    uint32_t words[WORDS];

    DEVICE_FN Sample get(int i) const {
        if constexpr (std::is_same_v<Sample, float>)
            return __uint_as_float(words[i]);
        else
            return static_cast<Sample>(words[i / PER_WORD] >> (i % PER_WORD * BITS));
    }

    // The samples of a word must be set in ascending order.
    DEVICE_FN void set(int i, Sample value) {
        if constexpr (std::is_same_v<Sample, float>)
            words[i] = __float_as_uint(value);
        else if (i % PER_WORD == 0)
            words[i / PER_WORD] = value;
        else
            words[i / PER_WORD] |= static_cast<uint32_t>(value) << (i % PER_WORD * BITS);
    }

    // The alignment that load_aligned and store_aligned need.
    static constexpr int PIECE_BYTES = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;

    static DEVICE_FN bool is_aligned(const void *address) {
        return reinterpret_cast<uintptr_t>(address) % PIECE_BYTES == 0;
    }

    DEVICE_FN void load_aligned(const void *from) {
#pragma unroll
        for (int i = 0; i < WORDS; i += PIECE_WORDS) {
            const Piece piece = static_cast<const Piece *>(from)[i / PIECE_WORDS];
#pragma unroll
            for (int j = 0; j < PIECE_WORDS; j++)
                words[i + j] = piece.words[j];
        }
    }

    DEVICE_FN void store_aligned(void *to) const {
#pragma unroll
        for (int i = 0; i < WORDS; i += PIECE_WORDS) {
            Piece piece;
#pragma unroll
            for (int j = 0; j < PIECE_WORDS; j++)
                piece.words[j] = words[i + j];
            static_cast<Piece *>(to)[i / PIECE_WORDS] = piece;
        }
    }

    // These move the first `count` samples one by one. A load makes the others zero.
    DEVICE_FN void load_unaligned(const void *from, int count = Count) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            set(i, i < count ? static_cast<const Sample *>(from)[i] : Sample(0));
    }

    DEVICE_FN void store_unaligned(void *to, int count = Count) const {
#pragma unroll
        for (int i = 0; i < Count; i++)
            if (i < count)
                static_cast<Sample *>(to)[i] = get(i);
    }

    // Loads samples first to first + Count - 1 of a row of `length`; those past its end are zero.
    DEVICE_FN void load(const uint8_t *row, int64_t first, int64_t length) {
        const Sample *from = reinterpret_cast<const Sample *>(row) + first;
        if (first + Count <= length && is_aligned(from))
            return load_aligned(from);
        load_unaligned(from, count_inside(first, length));
    }

    // Stores only the samples that lie inside the row.
    DEVICE_FN void store(uint8_t *row, int64_t first, int64_t length) const {
        Sample *to = reinterpret_cast<Sample *>(row) + first;
        if (first + Count <= length && is_aligned(to))
            return store_aligned(to);
        store_unaligned(to, count_inside(first, length));
    }

  private:
    static constexpr int PIECE_WORDS = PIECE_BYTES / 4;

    struct alignas(PIECE_BYTES) Piece {
        uint32_t words[PIECE_WORDS];
    };

    static DEVICE_FN int count_inside(int64_t first, int64_t length) {
        return first >= length ? 0 : length - first < Count ? int(length - first) : Count;
    }
};
