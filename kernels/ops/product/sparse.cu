// A thread makes one pair of results in several rows, which share its look at the tables.
#include "kernels/ops/product/sparse.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/common/runs.cuh"

namespace {

constexpr int ROWS = 8;

template <int Channels>
__global__ void __launch_bounds__(RUN_THREADS) factor_kernel(Batch batch, factor_shape shape) {
    const task task = batch.my_task();
    const auto [sample, y] = thread_place(batch, task.out, {1, ROWS});
    const int place = static_cast<int>(sample) / Channels * 2;
    const int channel = static_cast<int>(sample) % Channels;
    if (place >= factor_places(shape) || y >= task.out.rows.end)
        return;
    const int rows = static_cast<int>(min64(ROWS, task.out.rows.end - y));
    const factor_arrays arrays = find_factor_arrays(task.tables, shape);
    const int32_t *sources = arrays.sources + place / shape.side * shape.side;
    const float *weights = arrays.weights + int64_t{place} * shape.side;

    float sums[2][ROWS] = {};
    for (int i = 0; i < shape.side; i += 2) {
        Packet<float, 4> four;
        four.load_aligned(weights + 2 * i);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const auto *in = reinterpret_cast<const float *>(view_row(&task.in, y) +
                                                             min(row, rows - 1) * task.in.pitch);
#pragma unroll
            for (int j = 0; j < 4; j++)
                sums[j % 2][row] = fmaf(four.get(j), in[sources[i + j / 2] * Channels + channel],
                                        sums[j % 2][row]);
        }
    }
#pragma unroll
    for (int result = 0; result < 2; result++) {
        const int32_t target = arrays.targets[place + result];
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (target != NO_INDEX && row < rows)
                reinterpret_cast<float *>(
                    view_row(&task.out, y + row))[target * Channels + channel] =
                    sum_to_float(sums[result][row]);
    }
}

} // namespace

launch_status launch_sparse_factor(const launch *launch) {
    const factor_shape shape = *static_cast<const factor_shape *>(launch->params);
    const Extent threads = {factor_places(shape) / 2 * launch->in.channels,
                            batch_extent(*launch).y};
    return with_channels<float>(launch->in.channels, [&](auto pixel) {
        return launch_tiles("sparse factor", factor_kernel<decltype(pixel)::CHANNELS>, *launch,
                            run_tiling(threads, {1, ROWS}), shape);
    });
}
