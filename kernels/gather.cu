#include "kernels/gather.h"

#include "kernels/layouts.cuh"
#include "kernels/packet.cuh"
#include "kernels/runs.cuh"

namespace {

// Four pixels are whole words in any layout. Their columns are looked up once for several rows.
constexpr int PIXELS = 4, ROWS = 4;

template <typename P>
__global__ void gather_kernel(Batch batch) {
    const task task = batch.my_task();
    const auto [x, top] = thread_place(batch, task.out, {PIXELS, ROWS});
    const int64_t width = task.out.width, end = task.out.rows.end;
    if (x >= width || top >= end)
        return;
    // Past an edge the last column or row is read again, so that no load waits for a branch.
    const auto *columns = static_cast<const int32_t *>(task.tables), *rows = columns + width;
    Packet<typename P::Sample, PIXELS * P::CHANNELS> picked[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const auto *from = reinterpret_cast<const typename P::Sample *>(
            view_row(&task.in, rows[min64(top + row, end - 1)]));
#pragma unroll
        for (int i = 0; i < PIXELS * P::CHANNELS; i++) {
            const int64_t column = columns[min64(x + i / P::CHANNELS, width - 1)];
            picked[row].set(i, from[column * P::CHANNELS + i % P::CHANNELS]);
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (top + row < end)
            picked[row].store(view_row(&task.out, top + row), x * P::CHANNELS, width * P::CHANNELS);
}

} // namespace

launch_status launch_gather(const launch *launch) {
    return with_any_layout(launch->in, [&](auto pixel) {
        return launch_tiles("gather", gather_kernel<decltype(pixel)>, *launch,
                            run_tiling(batch_extent(*launch), {PIXELS, ROWS}));
    });
}
