// What the kernels of the floating-point products have in common.
#pragma once

#include "kernels/layouts.cuh"
#include "kernels/packet.cuh"
#include "kernels/shared/product_form.h"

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

// One thread's quad of every row of a view. Samples outside the row are zero.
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

    template <bool Whole>
    DEVICE_FN Quad load(int row) const {
        Quad quad;
        if constexpr (Whole)
            quad.load_aligned(data + row * pitch);
        else
            quad.load_unaligned(data + row * pitch, inside);
        return quad;
    }
};

template <typename Px, typename Real>
DEVICE_FN void widen_quad(Real (&to)[QUAD], const Packet<typename Px::Sample, QUAD> &quad,
                          alpha_weighting alpha) {
#pragma unroll
    for (int i = 0; i < QUAD; i++)
        to[i] = quad.get(i);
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
        return static_cast<Sample>(sum_to_integer(sum, white));
}

// Stores those of a quad of sums that lie inside a row of floats.
DEVICE_FN void store_floats(uint8_t *row, int64_t first, int64_t length, const float *sums) {
    Packet<float, QUAD> quad;
#pragma unroll
    for (int i = 0; i < QUAD; i++)
        quad.set(i, sum_to_float(sums[i]));
    quad.store(row, first, length);
}
