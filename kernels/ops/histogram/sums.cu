#include "kernels/ops/histogram/sums.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"

namespace {

template <typename Sample>
using Total = std::conditional_t<std::is_integral_v<Sample>, uint64_t, double>;

DEVICE_FN sum as_sum(uint64_t total) {
    return {total};
}

DEVICE_FN sum as_sum(double total) {
    sum result;
    result.real = total;
    return result;
}

template <typename Sample>
struct Lane {
    Total<Sample> total, squares;
    float min, max;

    DEVICE_FN void add(const Lane &other) {
        total += other.total;
        squares += other.squares;
        min = other.min < min ? other.min : min;
        max = other.max > max ? other.max : max;
    }
};

constexpr int BLOCK_ROWS = 4;

template <typename Sample>
struct Lanes {
    Lane<Sample> of_row[BLOCK_ROWS][SUM_LANES * MAX_CHANNELS];
};

// A block takes one segment of a few rows, with a thread for each channel of each lane.
template <typename Sample>
__global__ void row_sums_kernel(Batch batch, int channels) {
    const task task = batch.my_task();
    const int64_t y = task.out.rows.first + batch.tile_y() * BLOCK_ROWS + threadIdx.y;
    const int64_t x = batch.tile_x() * SEGMENT_PIXELS;
    const bool inside = x < task.in.width && y < task.out.rows.end;
    Lane<Sample> own = {0, 0, INFINITY, -INFINITY};
    if (inside) {
        const auto *samples =
            reinterpret_cast<const Sample *>(view_row(&task.in, y)) + x * channels;
        const int count = static_cast<int>(min64(task.in.width - x, SEGMENT_PIXELS)) * channels;
#pragma unroll 8
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            const Total<Sample> value = samples[i];
            own.add({value, value * value, static_cast<float>(samples[i]),
                     static_cast<float>(samples[i])});
        }
    }
    auto &lanes = block_shared<Lanes<Sample>>().of_row[threadIdx.y];
    lanes[threadIdx.x] = own;
    for (int half = SUM_LANES / 2; half > 0; half /= 2) {
        block_barrier();
        if (static_cast<int>(threadIdx.x) < half * channels)
            lanes[threadIdx.x].add(lanes[threadIdx.x + half * channels]);
    }
    if (inside && static_cast<int>(threadIdx.x) < channels) {
        own = lanes[threadIdx.x];
        auto *segments = reinterpret_cast<segment_sums *>(view_row(&task.out, y));
        segments[batch.tile_x() * channels + threadIdx.x] = {as_sum(own.total), as_sum(own.squares),
                                                             own.min, own.max};
    }
}

template <typename Sample>
__global__ void column_sums_kernel(Batch batch) {
    const task task = batch.my_task();
    const auto [i, strip] = thread_place(batch, task.out, {1, 1});
    if (i >= task.out.width || strip >= task.out.rows.end)
        return;
    const row_range rows = rows_of_strips(make_rows(strip, strip + 1), task.in.height);
    Total<Sample> total = 0;
#pragma unroll 8
    for (int64_t y = rows.first; y < rows.end; y++)
        total += reinterpret_cast<const Sample *>(view_row(&task.in, y))[i];
    reinterpret_cast<sum *>(view_row(&task.out, strip))[i] = as_sum(total);
}

template <typename Use>
launch_status with_any_type(sample_type type, Use use) {
    return type == SAMPLE_F32 ? use(Pixel<float, 1>()) : with_integer_type(type, use);
}

} // namespace

launch_status launch_row_sums(const launch *launch) {
    const Extent area = {batch_extent(*launch, &task::in).x, batch_extent(*launch).y};
    const int channels = launch->in.channels;
    return with_any_type(launch->in.type, [&](auto pixel) {
        using Sample = typename decltype(pixel)::Sample;
        const Tiling tiling = {tiles_over(area, {SEGMENT_PIXELS, BLOCK_ROWS}),
                               dim3(SUM_LANES * channels, BLOCK_ROWS), sizeof(Lanes<Sample>)};
        return launch_tiles("row_sums", row_sums_kernel<Sample>, *launch, tiling, channels);
    });
}

launch_status launch_column_sums(const launch *launch) {
    return with_any_type(launch->in.type, [&](auto pixel) {
        return launch_tiles("column_sums", column_sums_kernel<typename decltype(pixel)::Sample>,
                            *launch, run_tiling(batch_extent(*launch), {1, 1}));
    });
}
