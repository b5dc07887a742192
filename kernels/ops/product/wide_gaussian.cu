// A block makes a run of cells in a few neighbouring lines: 32 columns of samples, or the channels
// of one row. Its threads first take one cell of a line each, to find the moments and from them the
// values at the nodes. Then they take the outputs in order, a few each.
#include "kernels/ops/product/wide_gaussian.h"

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int THREADS = 512;
static_assert(NODES == QUAD, "a cell's numbers move together");

struct Shared {
    FloatQuad of_cell[THREADS];
};

// `load(i)` gives a function that reads this thread's line, one input a call, from input i on.
template <typename Load>
struct Line {
    const wide_gaussian &filter;
    wide_tables tables;
    int64_t length, first_cell;
    row_range wanted; // outputs, of the whole block
    Load load;

    DEVICE_FN FloatQuad moments_of(int64_t cell) const {
        FloatQuad moments = {};
        const int64_t first = cell * filter.cell;
        const int count = int(min64(filter.cell, length - first));
        auto next = load(first);
#pragma unroll 4
        for (int i = 0; i < count; i++) {
            const FloatQuad basis = reinterpret_cast<const FloatQuad *>(tables.basis)[i];
            const float sample = next();
#pragma unroll
            for (int p = 0; p < NODES; p++)
                moments.values[p] = fmaf(basis.values[p], sample, moments.values[p]);
        }
        return moments;
    }

    // Leaves each cell's values in shared memory.
    DEVICE_FN void find_values() const {
        FloatQuad *shared = block_shared<Shared>().of_cell + threadIdx.x;
        const int64_t own = first_cell + threadIdx.y;
        const int64_t end =
            min64(ceil_div(wanted.end, filter.cell) + filter.reach, ceil_div(length, filter.cell));
        FloatQuad values = {};
        for (int64_t start = max64(first_cell - filter.reach, 0); start < end;
             start += blockDim.y) {
            if (start + threadIdx.y < end)
                shared[threadIdx.y * blockDim.x] = moments_of(start + threadIdx.y);
            block_barrier();
            const int offset = int(start - own) + filter.reach;
            const int last =
                min(int(min64(blockDim.y, end - start)) - 1, 2 * filter.reach - offset);
            for (int i = max(-offset, 0); i <= last; i++) {
                const FloatQuad moments = shared[i * blockDim.x];
                float couplings[NODES * NODES];
                load_quads(couplings, reinterpret_cast<const FloatQuad *>(tables.couplings) +
                                          (offset + i) * NODES);
#pragma unroll
                for (int k = 0; k < NODES * NODES; k++)
                    values.values[k % NODES] =
                        fmaf(couplings[k], moments.values[k / NODES], values.values[k % NODES]);
            }
            block_barrier();
        }
        shared[threadIdx.y * blockDim.x] = values;
        block_barrier();
    }

    // To the outputs from `first` on. For each, the taps beyond its own radius have no weight.
    DEVICE_FN void add_fringe(float (&sums)[GROUP_OUTPUTS], int64_t first, row_range fringe) const {
        const int count = int(row_count(fringe));
        if (count <= 0)
            return;
        const float *weights = tables.weights + (fringe.first - first + filter.radius);
        float window[GROUP_OUTPUTS];
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++)
            window[k] = weights[-1 - k];
        auto next = load(fringe.first);
#pragma unroll GROUP_OUTPUTS
        for (int tap = 0; tap < count; tap++) {
            const float sample = next();
#pragma unroll
            for (int k = GROUP_OUTPUTS - 1; k > 0; k--)
                window[k] = window[k - 1];
            window[0] = weights[tap];
#pragma unroll
            for (int k = 0; k < GROUP_OUTPUTS; k++)
                sums[k] = fmaf(window[k], sample, sums[k]);
        }
    }

    // Sums outputs `own`, of those from `first` on in one of the block's cells.
    DEVICE_FN void sum_group(float (&sums)[GROUP_OUTPUTS], int cell, int place, int64_t first,
                             row_range own) const {
        const FloatQuad values = block_shared<Shared>().of_cell[cell * blockDim.x + threadIdx.x];
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++) {
            const FloatQuad basis =
                reinterpret_cast<const FloatQuad *>(tables.basis)[min(place + k, filter.cell - 1)];
#pragma unroll
            for (int q = 0; q < NODES; q++)
                sums[k] = fmaf(basis.values[q], values.values[q], sums[k]);
        }
        add_fringe(sums, first, fringe_of(&filter, own.first, first_cell + cell, length, false));
        add_fringe(sums, first, fringe_of(&filter, own.end - 1, first_cell + cell, length, true));
    }

    // All threads call `store(i, is_wanted, sum)` together.
    template <typename Store>
    DEVICE_FN void make(Store store) const {
        find_values();
        const unsigned groups_each = (filter.cell + GROUP_OUTPUTS - 1) / GROUP_OUTPUTS;
        const unsigned cells =
            (unsigned(wanted.end - first_cell * filter.cell) + filter.cell - 1) / filter.cell;
        for (unsigned start = 0; start < cells * groups_each; start += blockDim.y) {
            const int cell = int((start + threadIdx.y) / groups_each);
            const int place = int((start + threadIdx.y) % groups_each) * GROUP_OUTPUTS;
            const int64_t first = (first_cell + cell) * filter.cell + place;
            const row_range own = {
                max64(first, wanted.first),
                min64(first + min(filter.cell - place, int{GROUP_OUTPUTS}), wanted.end)};
            float sums[GROUP_OUTPUTS] = {};
            if (own.first < own.end)
                sum_group(sums, cell, place, first, own);
#pragma unroll
            for (int k = 0; k < GROUP_OUTPUTS; k++) {
                const bool is_wanted = first + k >= own.first && first + k < own.end;
                store(first + k, is_wanted, is_wanted ? sums[k] * tables.scales[first + k] : 0);
            }
        }
    }
};

template <typename Load, typename Store>
DEVICE_FN void filter_line(const wide_gaussian &filter, const task &task, int64_t length,
                           row_range outputs, int64_t tile, Load load, Store store) {
    const int64_t first_cell = outputs.first / filter.cell + tile * blockDim.y;
    outputs.end = min64(outputs.end, (first_cell + blockDim.y) * filter.cell);
    if (first_cell * filter.cell < outputs.end)
        Line<Load>{filter, find_wide_tables(&filter, task.tables), length, first_cell, outputs,
                   load}
            .make(store);
}

template <bool Weighted>
__global__ void __launch_bounds__(THREADS, 2)
    vertical_kernel(Batch batch, const __grid_constant__ wide_gaussian filter) {
    const task task = batch.my_task();
    const int channels = filter.form.out.channels, rows_each = rows_between_passes(&filter);
    const int64_t samples = task.in.width * channels;
    if (batch.tile_x() * WARP_LANES >= samples)
        return;
    const int64_t x = batch.tile_x() * WARP_LANES + threadIdx.x, inside = min64(x, samples - 1);
    const int to_alpha = int((inside | (channels - 1)) - inside);
    const row_range rows = task.out.rows;
    const auto load = [&](int64_t y) {
        return [&, sample = view_row(&task.in, y) + inside]() mutable {
            const uint32_t value =
                Weighted ? sample[0] * (to_alpha ? sample[to_alpha] : 1) : sample[0];
            sample += task.in.pitch;
            return float(value);
        };
    };
    const auto store = [&](int64_t y, bool is_wanted, float sum) {
        for (int i = 0; is_wanted && x < samples && i < rows_each; i++)
            if (const int64_t row = y * rows_each + i; row >= rows.first && row < rows.end)
                reinterpret_cast<float *>(view_row(&task.out, row))[x] =
                    i == 0 ? sum : view_row(&task.in, y)[x];
    };
    filter_line(filter, task, task.in.height,
                {rows.first / rows_each, ceil_div(rows.end, rows_each)}, batch.tile_y(), load,
                store);
}

__global__ void __launch_bounds__(THREADS, 2)
    horizontal_kernel(Batch batch, const __grid_constant__ wide_gaussian filter) {
    const task task = batch.my_task();
    const int64_t y = task.out.rows.first + batch.tile_y();
    if (y >= task.out.rows.end)
        return;
    const int channels = filter.form.out.channels, c = min(int(threadIdx.x), channels - 1);
    const int rows_each = rows_between_passes(&filter);
    const auto *sums = reinterpret_cast<const float *>(view_row(&task.in, y * rows_each)) + c;
    const auto *own =
        reinterpret_cast<const float *>(view_row(&task.in, (y + 1) * rows_each - 1)) + c;
    const auto store = [&](int64_t x, bool is_wanted, float sum) {
        const int lane = int(threadIdx.y * blockDim.x) % WARP_LANES;
        const float last_sum = warp_read(sum, lane + channels - 1);
        if (is_wanted && int(threadIdx.x) < channels)
            store_sum(&filter.form, view_row(&task.out, y), x * channels + c, c == channels - 1,
                      sum, last_sum, own[x * channels]);
    };
    const auto load = [&](int64_t x) {
        return [&, sum = sums + x * channels]() mutable {
            const float value = *sum;
            sum += channels;
            return value;
        };
    };
    filter_line(filter, task, task.in.width, {0, task.in.width}, batch.tile_x(), load, store);
}

} // namespace

launch_status launch_wide_vertical(const launch *launch) {
    const auto &filter = *static_cast<const wide_gaussian *>(launch->params);
    const Extent extent = batch_extent(*launch);
    const dim3 block(WARP_LANES, THREADS / WARP_LANES);
    // A band may start inside a cell.
    const Extent area = {extent.x * launch->in.channels,
                         extent.y / rows_between_passes(&filter) + filter.cell};
    return launch_tiles(
        "wide vertical",
        has_alpha(launch->in.channels) ? vertical_kernel<true> : vertical_kernel<false>, *launch,
        {tiles_over(area, {block.x, int64_t{block.y} * filter.cell}), block, sizeof(Shared)},
        filter);
}

launch_status launch_wide_horizontal(const launch *launch) {
    const auto &filter = *static_cast<const wide_gaussian *>(launch->params);
    const Extent extent = batch_extent(*launch);
    const unsigned lanes = block_for_width(launch->in.channels, THREADS).x;
    // No more threads than the row has cells, but whole warps.
    const dim3 block(lanes, unsigned(min64(round_up(ceil_div(extent.x, filter.cell), WARP_LANES),
                                           THREADS / lanes)));
    return launch_tiles(
        "wide horizontal", horizontal_kernel, *launch,
        {tiles_over(extent, {int64_t{block.y} * filter.cell, 1}), block, sizeof(Shared)}, filter);
}
