// What the kernels of the floating-point products have in common.
#pragma once

#include <cstring>

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/ops/product/product_form.h"

// The samples that a thread takes from each row when it sums columns. With alpha, whole pixels.
constexpr int QUAD = 4;

// Moves between registers and shared memory in one instruction.
struct alignas(16) FloatQuad {
    float values[QUAD];
};

template <int Count>
DEVICE_FN void load_quads(float (&to)[Count], const FloatQuad *from, int stride = 1) {
#pragma unroll
    for (int i = 0; i < Count / QUAD; i++) {
        const FloatQuad quad = from[i * stride];
#pragma unroll
        for (int j = 0; j < QUAD; j++)
            to[i * QUAD + j] = quad.values[j];
    }
}

template <int Count>
DEVICE_FN void store_quads(FloatQuad *to, const float (&from)[Count], int stride = 1) {
#pragma unroll
    for (int i = 0; i < Count; i += QUAD)
        to[i / QUAD * stride] = {{from[i], from[i + 1], from[i + 2], from[i + 3]}};
}

// Walks down one thread's quad of every row of a view. Samples outside the row are zero.
template <typename Px>
struct QuadColumn {
    using Quad = Packet<typename Px::Sample, QUAD>;

    const uint8_t *data;
    int64_t pitch;
    int inside; // samples

    DEVICE_FN QuadColumn(const view &in, int64_t first_row, int64_t first_sample)
        : data(view_row(&in, first_row) + first_sample * int64_t(sizeof(typename Px::Sample))),
          pitch(in.pitch),
          inside(first_sample < 0 ? 0
                                  : int(clamp64(in.width * Px::CHANNELS - first_sample, 0, QUAD))) {
    }

    DEVICE_FN bool is_whole() const {
        return inside == QUAD && Quad::is_aligned(data) && pitch % Quad::PIECE_BYTES == 0;
    }

    // Moves down a row. One that is not wanted is not touched, and gives zeros.
    template <bool Whole>
    DEVICE_FN Quad next(bool wanted = true) {
        Quad quad = {};
        if (!Whole)
            quad.load_unaligned(data, wanted ? inside : 0);
        else if (wanted)
            quad.load_aligned(data);
        data += pitch;
        return quad;
    }
};

// Conversions run at an eighth of the rate of additions. So an integer goes into the mantissa of
// the power of two whose last place is 1, which is then subtracted.
template <typename Real, typename Sample, int Count>
DEVICE_FN Real sample_value(const Packet<Sample, Count> &packet, int i) {
    if constexpr (std::is_same_v<Sample, float>) {
        return packet.get(i);
    } else {
        constexpr uint32_t FLOAT_BITS = 0x4b000000;             // of 2^23
        constexpr uint64_t DOUBLE_BITS = uint64_t(0x433) << 52; // of 2^52
        const uint32_t word = packet.words[i / packet.PER_WORD];
        const uint32_t selector = sizeof(Sample) == 1 ? 0x7440 + i % 4 : 0x7410 + i % 2 * 0x22;
        if constexpr (std::is_same_v<Real, float>)
            return __uint_as_float(__byte_perm(word, FLOAT_BITS, selector)) - 0x1p23F;
        const uint64_t bits = DOUBLE_BITS | __byte_perm(word, 0, selector);
        double raised;
        memcpy(&raised, &bits, sizeof raised);
        return Real(raised - 0x1p52);
    }
}

template <typename Px, typename Real>
DEVICE_FN void widen_quad(Real (&to)[QUAD], const Packet<typename Px::Sample, QUAD> &quad,
                          alpha_weighting alpha) {
#pragma unroll
    for (int i = 0; i < QUAD; i++)
        to[i] = sample_value<Real>(quad, i);
    if (Px::HAS_ALPHA && (alpha & ALPHA_MULTIPLIES)) {
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            if (i % Px::CHANNELS != Px::CHANNELS - 1)
                to[i] *= to[i | (Px::CHANNELS - 1)];
    }
}

template <typename Sample>
DEVICE_FN Sample sum_to_sample(float sum, float white) {
    if constexpr (std::is_same_v<Sample, float>)
        return sum_to_float(sum);
    else
        return static_cast<Sample>(round_to_sample(sum, white));
}

// The bits of alpha_reciprocal(), without a branch. A division is the approximation and one step of
// Newton's method, unless the result is subnormal, and no sum of counts is so large.
template <typename Sample>
DEVICE_FN float reciprocal_of_alpha(float alpha_sum) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_integral_v<Sample>) {
        float guess;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(alpha_sum));
        guess = alpha_sum >= FLT_MIN ? guess : 0;
        return fmaf(guess, fmaf(-alpha_sum, guess, 1), guess);
    }
#endif
    return alpha_reciprocal(alpha_sum);
}

// Stores those of a quad of sums that lie inside a row of floats.
DEVICE_FN void store_floats(uint8_t *row, int64_t first, int64_t length, const float *sums) {
    Packet<float, QUAD> quad;
#pragma unroll
    for (int i = 0; i < QUAD; i++)
        quad.set(i, sum_to_float(sums[i]));
    quad.store(row, first, length);
}
