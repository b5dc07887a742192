#include "kernels/ops/geometry/gather.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/common/runs.cuh"

namespace {

// Four pixels are whole words in any layout. Their columns are looked up once for several rows.
constexpr int PIXELS = 4;

// Enough that a thread has some 64 bytes on their way.
template <typename P>
constexpr int ROWS_OF = P::BYTES == 1   ? 16
                        : P::BYTES == 2 ? 8
                                        : 4;

template <typename P>
__global__ void gather_kernel(Batch batch) {
    constexpr int ROWS = ROWS_OF<P>;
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

// The same bytes as the fewest samples, for rows that are aligned for any.
layout widest_layout(layout layout) {
    while (layout.type != SAMPLE_F32 && layout.channels % 2 == 0)
        layout = make_layout(layout.channels / 2, static_cast<sample_type>(layout.type + 1));
    return layout;
}

} // namespace

launch_status launch_gather(const launch *launch) {
    const layout moved = rows_are_aligned(*launch) ? widest_layout(launch->in) : launch->in;
    return with_any_layout(moved, [&](auto pixel) {
        using P = decltype(pixel);
        return launch_tiles("gather", gather_kernel<P>, *launch,
                            run_tiling(batch_extent(*launch), {PIXELS, ROWS_OF<P>}));
    });
}
