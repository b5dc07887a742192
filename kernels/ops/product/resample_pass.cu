// One pass of an 8-bit resize, straight from the CPU's compact tables. The cache serves the taps
// that neighbouring threads share.
#include "kernels/ops/product/resample.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"

namespace {

// A thread makes one pixel in so many rows, which share its weights.
constexpr int ROWS = 4;

// `Words` is for pixels that are aligned words.
template <int Channels, bool Words>
__global__ void __launch_bounds__(RUN_THREADS) horizontal_kernel(const Batch batch) {
    const task task = batch.my_task();
    const auto [x, y] = thread_place(batch, task.out, {1, ROWS});
    if (x >= task.out.width || y >= task.out.rows.end)
        return;
    const band band = static_cast<const ::band *>(task.tables)[x];
    const int32_t *weights = pass_weights(task.tables, task.out.width) + band.offset;
    const int rows = static_cast<int>(min64(ROWS, task.out.rows.end - y));
    const uint8_t *from[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        from[row] = view_row(&task.in, y + min(row, rows - 1)) + int64_t{band.first} * Channels;

    int32_t sums[ROWS][Channels] = {};
#pragma unroll 2
    for (int tap = 0; tap < band.count; tap++) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            Packet<uint8_t, MAX_CHANNELS> pixel = {};
            if (Words)
                pixel.load_aligned(from[row] + tap * Channels);
#pragma unroll
            for (int c = 0; c < Channels; c++)
                sums[row][c] +=
                    weights[tap] * (Words ? pixel.get(c) : from[row][tap * Channels + c]);
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        Packet<uint8_t, MAX_CHANNELS> pixel = {};
#pragma unroll
        for (int c = 0; c < Channels; c++)
            pixel.set(c, resampled(sums[row][c] + RESAMPLE_HALF));
        if (row < rows && Words)
            pixel.store_aligned(view_row(&task.out, y + row) + x * Channels);
        else if (row < rows)
            pixel.store_unaligned(view_row(&task.out, y + row) + x * Channels, Channels);
    }
}

constexpr int SAMPLES = 16;
using Run = Packet<uint8_t, SAMPLES>;

__global__ void __launch_bounds__(RUN_THREADS) vertical_kernel(const Batch batch, int channels) {
    const task task = batch.my_task();
    const auto [first, y] = thread_place(batch, task.out, {SAMPLES, 1});
    const int64_t length = task.out.width * channels;
    if (first >= length || y >= task.out.rows.end)
        return;
    const band band = static_cast<const ::band *>(task.tables)[y];
    const int32_t *weights = pass_weights(task.tables, task.out.height) + band.offset;
    const uint8_t *from = view_row(&task.in, band.first);
    int32_t sums[SAMPLES] = {};
    Run run;
#pragma unroll 2
    for (int tap = 0; tap < band.count; tap++, from += task.in.pitch) {
        run.load(from, first, length);
#pragma unroll
        for (int i = 0; i < SAMPLES; i++)
            sums[i] += weights[tap] * run.get(i);
    }
#pragma unroll
    for (int i = 0; i < SAMPLES; i++)
        run.set(i, resampled(sums[i] + RESAMPLE_HALF));
    run.store(view_row(&task.out, y), first, length);
}

} // namespace

launch_status launch_horizontal_pass(const launch *launch) {
    return with_channels<uint8_t>(launch->in.channels, [&](auto pixel) {
        constexpr int CHANNELS = decltype(pixel)::CHANNELS;
        return launch_tiles("horizontal pass",
                            rows_are_aligned(*launch)
                                ? horizontal_kernel<CHANNELS, CHANNELS == MAX_CHANNELS>
                                : horizontal_kernel<CHANNELS, false>,
                            *launch, run_tiling(batch_extent(*launch), {1, ROWS}));
    });
}

launch_status launch_vertical_pass(const launch *launch) {
    const Extent extent = batch_extent(*launch);
    const int channels = launch->in.channels;
    return launch_tiles("vertical pass", vertical_kernel, *launch,
                        run_tiling({extent.x * channels, extent.y}, {SAMPLES, 1}), channels);
}
