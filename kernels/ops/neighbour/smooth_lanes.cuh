// How the smooth kernel turns a thread's piece of a row into words that it can add, and sums back
// into samples. A thread owns 16 bytes of an output row.
#pragma once

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/ops/neighbour/smooth.h"

// A thread's input in one row: its own pixels, and at least two more on either side.
template <typename In, typename Out>
struct SmoothWindow {
    using Sample = typename In::Sample;
    static constexpr int OUTPUTS = 16 / sizeof(Sample);
    static constexpr int OWN = OUTPUTS * In::CHANNELS / Out::CHANNELS;
    static constexpr int HALO_BYTES = In::BYTES <= 2 ? 4 : In::BYTES <= 4 ? 8 : 16;
    static constexpr int HALO = HALO_BYTES / sizeof(Sample);

    Packet<Sample, HALO> left;
    Packet<Sample, OWN> own;
    Packet<Sample, HALO> right;

    // Both count from the first of the thread's own, and may be negative.
    DEVICE_FN uint32_t sample(int i) const {
        return i < 0 ? left.get(i + HALO) : i < OWN ? own.get(i) : right.get(i - OWN);
    }
    DEVICE_FN uint32_t word(int i) const {
        return i < 0           ? left.words[i + left.WORDS]
               : i < own.WORDS ? own.words[i]
                               : right.words[i - own.WORDS];
    }
};

// Divides by a sum of weights, which is at most 35, with one multiplication. Rounding the
// reciprocal up is exact while dividend * weight < 2^SHIFT.
template <typename Sample>
struct SmoothDivisor {
    static constexpr int SHIFT = sizeof(Sample) == 1 ? 24 : 32;
    uint32_t half, reciprocal;

    DEVICE_FN explicit SmoothDivisor(uint32_t weight)
        : half(weight / 2), reciprocal((0xffffffffU >> (32 - SHIFT)) / weight + 1) {
    }
    DEVICE_FN Sample rounded(uint32_t sum) const {
        return static_cast<Sample>(SHIFT == 32 ? __umulhi(sum + half, reciprocal)
                                               : (sum + half) * reciprocal >> 24);
    }
};

// Sums of 8-bit samples fit 16 bits, so each word carries two.
template <typename In, typename Out>
struct PairLanes {
    using Window = SmoothWindow<In, Out>;
    using Word = uint32_t;
    static constexpr int PER_WORD = 2, WORDS = Window::OUTPUTS / PER_WORD;

    // The luma of pixel x, in the third byte. A pixel's weights line up with halves of words.
    static DEVICE_FN uint32_t scaled_luma(const Window &window, int x) {
        const int byte = 3 * x;
        const int half = byte >> 1;
        const uint32_t first = byte & 1 ? LUMA_RED << 16 : LUMA_RED | uint32_t{LUMA_GREEN} << 16;
        const uint32_t second = byte & 1 ? LUMA_GREEN | LUMA_BLUE << 16 : LUMA_BLUE;
        return dot_half(window, half + 1, second, dot_half(window, half, first, LUMA_HALF));
    }
    static DEVICE_FN uint32_t dot_half(const Window &window, int half, uint32_t weights,
                                       uint32_t sum) {
        return half & 1 ? __dp2a_hi(weights, window.word(half >> 1), sum)
                        : __dp2a_lo(weights, window.word(half >> 1), sum);
    }

    static DEVICE_FN Word even_pair(const Window &window, int i) {
        if constexpr (In::CHANNELS != Out::CHANNELS)
            return __byte_perm(scaled_luma(window, i), scaled_luma(window, i + 1), 0x7632);
        else
            return __byte_perm(window.word(i >> 2), 0, i & 2 ? 0x4342 : 0x4140);
    }
    // Samples i and i + 1.
    static DEVICE_FN Word at(const Window &window, int i) {
        return i & 1 ? __byte_perm(even_pair(window, i - 1), even_pair(window, i + 1), 0x5432)
                     : even_pair(window, i);
    }

    static DEVICE_FN Packet<uint8_t, Window::OUTPUTS> finish(const Word (&sums)[WORDS],
                                                             SmoothDivisor<uint8_t> divisor) {
        // Each quotient is the top byte of its product, so three permutes gather four of them.
        uint32_t pairs[WORDS];
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            const uint32_t both = sums[i] + divisor.half * 0x10001;
            pairs[i] = __byte_perm((both & 0xffff) * divisor.reciprocal,
                                   (both >> 16) * divisor.reciprocal, 0x73);
        }
        Packet<uint8_t, Window::OUTPUTS> out;
#pragma unroll
        for (int i = 0; i < out.WORDS; i++)
            out.words[i] = __byte_perm(pairs[2 * i], pairs[2 * i + 1], 0x5410);
        return out;
    }
};

// One sample a word: 16-bit images, and colour weighted by alpha.
template <typename In, typename Out>
struct SingleLanes {
    using Window = SmoothWindow<In, Out>;
    using Sample = typename In::Sample;
    using Word = std::conditional_t<In::HAS_ALPHA && sizeof(Sample) == 2, uint64_t, uint32_t>;
    static constexpr int PER_WORD = 1, WORDS = Window::OUTPUTS;

    // The sample that weights sample i, which is i itself where nothing does.
    static DEVICE_FN int alpha_of(int i) {
        return In::HAS_ALPHA ? i | (In::CHANNELS - 1) : i;
    }

    static DEVICE_FN Word at(const Window &window, int i) {
        if constexpr (In::CHANNELS != Out::CHANNELS)
            return luma(window.sample(3 * i), window.sample(3 * i + 1), window.sample(3 * i + 2));
        else
            return window.sample(i) * (alpha_of(i) == i ? 1 : window.sample(alpha_of(i)));
    }

    static DEVICE_FN Packet<Sample, WORDS> finish(const Word (&sums)[WORDS],
                                                  SmoothDivisor<Sample> divisor) {
        Packet<Sample, WORDS> out;
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            const auto alpha = static_cast<uint32_t>(sums[alpha_of(i)]);
            // Where no alpha was summed, no colour was either.
            out.set(i, alpha_of(i) == i
                           ? divisor.rounded(alpha)
                           : static_cast<Sample>((sums[i] + alpha / 2) / max(alpha, 1U)));
        }
        return out;
    }
};

template <typename In, typename Out>
using SmoothLanes = std::conditional_t<sizeof(typename In::Sample) == 1 && !In::HAS_ALPHA,
                                       PairLanes<In, Out>, SingleLanes<In, Out>>;
