// Turns the pixels of a segment into its blocks of samples: colour, downsampling and edges, each
// as libjpeg has them.
#pragma once

#include "kernels/common/packet.cuh"
#include "kernels/jpeg/encode_scratch.cuh"
#include "kernels/ops/point/luma.h"

namespace jpeg_encoder {

using SampleRow = Packet<uint8_t, JPEG_BLOCK_SIDE>;

// By row and thread. The first threads have the first block of each MCU, the next ones the second,
// and so on, which gives the lanes of a warp similar work.
struct alignas(SampleRow::PIECE_BYTES) SegmentSamples {
    uint8_t rows[JPEG_BLOCK_SIDE][SEGMENT_THREADS][JPEG_BLOCK_SIDE];
};

// Past the right edge, the last pixel repeats.
template <int Channels>
DEVICE_FN Packet<uint8_t, JPEG_BLOCK_SIDE * Channels> load_run(const view &pixels, int x, int y) {
    Packet<uint8_t, JPEG_BLOCK_SIDE * Channels> run;
    const uint8_t *row = view_row(&pixels, y);
    const int last = int(pixels.width) - 1;
    if (x + JPEG_BLOCK_SIDE - 1 <= last && run.is_aligned(row + x * Channels)) {
        run.load_aligned(row + x * Channels);
        return run;
    }
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SIDE * Channels; i++)
        run.set(i, row[min(x + i / Channels, last) * Channels + i % Channels]);
    return run;
}

DEVICE_FN int chroma(int weighted) {
    return (weighted + (JPEG_SAMPLE_CENTRE << LUMA_SHIFT) + LUMA_HALF - 1) >> LUMA_SHIFT;
}

// Returns the luma of eight pixels, and adds their Cb and Cr to the sums for their samples.
template <int Sums>
DEVICE_FN SampleRow convert_run(const Packet<uint8_t, JPEG_BLOCK_SIDE * 3> &run,
                                int (&sums)[2][Sums]) {
    SampleRow lumas = {};
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SIDE; i++) {
        const int red = run.get(3 * i), green = run.get(3 * i + 1), blue = run.get(3 * i + 2);
        const int sample = i * Sums / JPEG_BLOCK_SIDE;
        lumas.set(i, uint8_t(luma(red, green, blue)));
        sums[0][sample] += chroma(32768 * blue - 11059 * red - 21709 * green);
        sums[1][sample] += chroma(32768 * red - 27439 * green - 5329 * blue);
    }
    return lumas;
}

// Across a row, halves round down and up in turn.
template <int H, int V>
DEVICE_FN void store_means(const int (&sums)[JPEG_BLOCK_SIDE / H], uint8_t *to) {
    Packet<uint8_t, JPEG_BLOCK_SIDE / H> means = {};
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SIDE / H; i++)
        means.set(i, uint8_t(unsigned(sums[i] + (V - 1) + i % H) / (H * V)));
    means.store_aligned(to);
}

// Eight columns of one MCU.
struct Strip {
    int x, y;
    int mcu;  // within the segment
    int half; // of an MCU that is two blocks wide
};

// Makes one row of the strip's chroma, and the V rows of luma that go with it. Below the image,
// each component repeats its own last row.
template <int H, int V>
DEVICE_FN void sample_colour(const view &pixels, Strip strip, int row, SegmentSamples &samples) {
    constexpr int MCUS = SEGMENT_THREADS / (H * V + 2);
    const int last = int(pixels.height) - 1, y = strip.y + row * V;
    int sums[2][JPEG_BLOCK_SIDE / H] = {};
    SampleRow lumas[V];
#pragma unroll
    for (int i = 0; i < V; i++)
        lumas[i] =
            convert_run(load_run<3>(pixels, strip.x, min(min(y, last / V * V) + i, last)), sums);
    if (y > last)
        lumas[0] = lumas[V - 1];
#pragma unroll
    for (int i = 0; i < V; i++) {
        const int line = row * V + i, block = line / JPEG_BLOCK_SIDE * H + strip.half;
        lumas[i].store_aligned(samples.rows[line % JPEG_BLOCK_SIDE][block * MCUS + strip.mcu]);
    }
#pragma unroll
    for (int c = 0; c < 2; c++)
        store_means<H, V>(sums[c], samples.rows[row][(H * V + c) * MCUS + strip.mcu] +
                                       strip.half * (JPEG_BLOCK_SIDE / H));
}

template <int Channels, int H, int V>
DEVICE_FN void sample_mcus(const view &pixels, const McuGrid &grid, int first_mcu,
                           SegmentSamples &samples) {
    constexpr int STRIPS = SEGMENT_THREADS / (H * V + Channels - 1) * H;
    const int mcu = int(threadIdx.x % STRIPS / H), half = int(threadIdx.x % H);
    const int index = first_mcu + mcu;
    if (index < 0 || index >= grid.count)
        return;
    const Strip strip = {(index % grid.across * H + half) * JPEG_BLOCK_SIDE,
                         index / grid.across * V * JPEG_BLOCK_SIDE, mcu, half};
    for (int row = int(threadIdx.x / STRIPS); row < JPEG_BLOCK_SIDE;
         row += SEGMENT_THREADS / STRIPS) {
        if constexpr (Channels == 1)
            load_run<1>(pixels, strip.x, min(strip.y + row, int(pixels.height) - 1))
                .store_aligned(samples.rows[row][mcu]);
        else
            sample_colour<H, V>(pixels, strip, row, samples);
    }
}

// All threads of the block share this.
DEVICE_FN void sample_segment(view pixels, const McuGrid &grid, int first_mcu,
                              SegmentSamples &samples) {
    pixels.data = in_global_memory(pixels.data);
    if (grid.blocks == 1)
        sample_mcus<1, 1, 1>(pixels, grid, first_mcu, samples);
    else if (grid.luma_blocks == 1)
        sample_mcus<3, 1, 1>(pixels, grid, first_mcu, samples);
    else if (grid.v_sampling == 1)
        sample_mcus<3, 2, 1>(pixels, grid, first_mcu, samples);
    else if (grid.h_sampling == 1)
        sample_mcus<3, 1, 2>(pixels, grid, first_mcu, samples);
    else
        sample_mcus<3, 2, 2>(pixels, grid, first_mcu, samples);
}

} // namespace jpeg_encoder
