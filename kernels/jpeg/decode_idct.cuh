// libjpeg's accurate inverse DCT, on one block in a thread's registers.
#pragma once

#include "kernels/common/packet.cuh"
#include "kernels/jpeg/decode.h"

namespace jpeg_decoder {

// Transforms v[0], v[Step], ... in place, and adds `bias` to the results, which have gained
// DCT_FACTOR_BITS of fraction. The numbers are signed, but wrap.
template <int Step>
DEVICE_FN void inverse_dct(uint32_t *v, uint32_t bias) {
    const uint32_t x1 = v[Step], x2 = v[2 * Step], x3 = v[3 * Step], x4 = v[4 * Step],
                   x5 = v[5 * Step], x6 = v[6 * Step], x7 = v[7 * Step];
    const uint32_t sum = ((v[0] + x4) << DCT_FACTOR_BITS) + bias;
    const uint32_t difference = ((v[0] - x4) << DCT_FACTOR_BITS) + bias;
    const uint32_t x26 = (x2 + x6) * DCT_0_541196100;
    const uint32_t outer = x26 + x2 * DCT_0_765366865, inner = x26 - x6 * DCT_1_847759065;
    const uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    const uint32_t all = (x1 + x3 + x5 + x7) * DCT_1_175875602;
    const uint32_t x17 = (x1 + x7) * DCT_0_899976223, x35 = (x3 + x5) * DCT_2_562915447;
    const uint32_t x37 = all - (x3 + x7) * DCT_1_961570560, x15 = all - (x1 + x5) * DCT_0_390180644;
    const uint32_t odd[4] = {x1 * DCT_1_501321110 + x15 - x17, x3 * DCT_3_072711026 + x37 - x35,
                             x5 * DCT_2_053119869 + x15 - x35, x7 * DCT_0_298631336 + x37 - x17};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        v[i * Step] = even[i] + odd[i];
        v[(7 - i) * Step] = even[i] - odd[i];
    }
}

// Makes samples of the coefficients that coefficient(zigzag index) gives.
//
// Returns false if a sample overshoots its centre by more than OVERSHOOT, which no picture's does.
// Within that, no step outgrows 16 bits, so libjpeg's C and its SIMD code agree.
template <typename Coefficient>
DEVICE_FN bool transform_block(Coefficient coefficient, const uint32_t *quantisers,
                               uint8_t *samples, size_t pitch) {
    constexpr int FIRST_SHIFT = DCT_FACTOR_BITS - DCT_PASS_BITS;
    constexpr int LAST_SHIFT = DCT_FACTOR_BITS + DCT_PASS_BITS + 3;
    constexpr int OVERSHOOT = 512;
    // A sample is at most a quarter of this sum, so it cannot wrap and come back into range.
    constexpr uint32_t MAX_MAGNITUDES = 30000;

    uint32_t block[JPEG_BLOCK_SIZE], magnitudes = 0, all_bits = 0;
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SIZE; i++) {
        const int place = jpeg_zigzag(i);
        block[place] = coefficient(i) * quantisers[place];
        magnitudes = __sad(static_cast<int>(block[place]), 0, magnitudes);
    }
#pragma unroll
    for (int x = 0; x < JPEG_BLOCK_SIDE; x++)
        inverse_dct<JPEG_BLOCK_SIDE>(block + x, 1 << (FIRST_SHIFT - 1));
#pragma unroll
    for (uint32_t &value : block)
        value = static_cast<int>(value) >> FIRST_SHIFT;
#pragma unroll
    for (int y = 0; y < JPEG_BLOCK_SIDE; y++) {
        uint32_t *values = block + y * JPEG_BLOCK_SIDE;
        inverse_dct<1>(values, (2 * OVERSHOOT + 1) << (LAST_SHIFT - 1));
        Packet<uint8_t, JPEG_BLOCK_SIDE> row;
#pragma unroll
        for (int x = 0; x < JPEG_BLOCK_SIDE; x++) {
            all_bits |= values[x];
            const int sample =
                static_cast<int>(values[x] >> LAST_SHIFT) - (OVERSHOOT - JPEG_SAMPLE_CENTRE);
            row.set(x, max(min(sample, UINT8_MAX), 0));
        }
        row.store_aligned(samples + y * pitch);
    }
    return magnitudes <= MAX_MAGNITUDES && all_bits < 2 * OVERSHOOT << LAST_SHIFT;
}

} // namespace jpeg_decoder
