// libjpeg's accurate forward transform and its quantiser, for one block in one thread's registers.
#pragma once

#include "kernels/common/intrinsics.cuh"
#include "kernels/jpeg/jpeg.h"

namespace jpeg_encoder {

// The transform's results are this many times too large.
constexpr int DCT_GAIN = 8;

// Eight values, `Stride` apart. Rows come first, and gain the fraction that columns take off.
template <int Stride>
DEVICE_FN void transform_line(int *line) {
    constexpr int SHIFT = DCT_FACTOR_BITS + (Stride == 1 ? -DCT_PASS_BITS : DCT_PASS_BITS);
    constexpr int HALF = 1 << (SHIFT - 1);
    const auto rescale = [](int whole) {
        return Stride == 1 ? whole * (1 << DCT_PASS_BITS)
                           : (whole + (1 << (DCT_PASS_BITS - 1))) >> DCT_PASS_BITS;
    };
    int sum[4], step[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sum[i] = line[i * Stride] + line[(7 - i) * Stride];
        step[i] = line[i * Stride] - line[(7 - i) * Stride];
    }

    const int outer = sum[0] + sum[3], inner = sum[1] + sum[2];
    line[0] = rescale(outer + inner);
    line[4 * Stride] = rescale(outer - inner);
    const int outer_step = sum[0] - sum[3], inner_step = sum[1] - sum[2];
    const int even = (outer_step + inner_step) * DCT_0_541196100 + HALF;
    line[2 * Stride] = (even + outer_step * DCT_0_765366865) >> SHIFT;
    line[6 * Stride] = (even - inner_step * DCT_1_847759065) >> SHIFT;

    const int odd = (step[0] + step[1] + step[2] + step[3]) * DCT_1_175875602 + HALF;
    const int with_0_2 = odd - (step[0] + step[2]) * DCT_0_390180644;
    const int with_1_3 = odd - (step[1] + step[3]) * DCT_1_961570560;
    const int with_0_3 = (step[0] + step[3]) * -DCT_0_899976223;
    const int with_1_2 = (step[1] + step[2]) * -DCT_2_562915447;
    line[Stride] = (step[0] * DCT_1_501321110 + with_0_2 + with_0_3) >> SHIFT;
    line[3 * Stride] = (step[1] * DCT_3_072711026 + with_1_3 + with_1_2) >> SHIFT;
    line[5 * Stride] = (step[2] * DCT_2_053119869 + with_0_2 + with_1_2) >> SHIFT;
    line[7 * Stride] = (step[3] * DCT_0_298631336 + with_1_3 + with_0_3) >> SHIFT;
}

// From samples of 0 to 255. Centring them would change only the DC value, so that is done last.
DEVICE_FN void transform_block(int (&values)[JPEG_BLOCK_SIZE]) {
#pragma unroll
    for (int row = 0; row < JPEG_BLOCK_SIDE; row++)
        transform_line<1>(values + row * JPEG_BLOCK_SIDE);
#pragma unroll
    for (int column = 0; column < JPEG_BLOCK_SIDE; column++)
        transform_line<JPEG_BLOCK_SIDE>(values + column);
    values[0] -= JPEG_BLOCK_SIZE * JPEG_SAMPLE_CENTRE;
}

// Just above the true one, so that halves round away from zero. The excess is too small to carry
// any other quotient of 16-bit numbers over a half.
DEVICE_FN int reciprocal_of(uint16_t quantiser) {
    return int((1U << 31) / (quantiser * (DCT_GAIN / 2U)) + 1);
}

DEVICE_FN int quantise(int value, int reciprocal) {
    return int((int64_t{value} * reciprocal + (int64_t{1} << 31)) >> 32);
}

} // namespace jpeg_encoder
