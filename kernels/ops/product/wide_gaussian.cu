// A block makes a run of cells in some neighbouring lines. Its threads first take a cell each, to
// find the moments and from them the values at the nodes. Then they take a group of outputs each.
// A thread does all that for several lines at once, which share the loads of their weights.
#include "kernels/ops/product/wide_gaussian.h"

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS = 3;
constexpr int STRIP_QUADS = 8, FEWEST_TILE_CELLS = 8; // of the vertical pass
static_assert(NODES == QUAD, "a cell's numbers move together");

struct Shared {
    FloatQuad of_cell[QUAD][THREADS]; // for each of a thread's lines
    // A warp's results, on their way to stores of whole sectors.
    alignas(QUAD) uint8_t of_warp[THREADS / WARP_LANES][WARP_LANES * GROUP_OUTPUTS * QUAD];
};

// `load(i)` gives a function that reads one input of each line a call, from input i on.
template <int Count, typename Load>
struct Lines {
    using Group = float[GROUP_OUTPUTS][Count];

    const wide_gaussian &filter;
    wide_tables tables;
    int64_t length, first_cell;
    row_range wanted; // outputs, of the whole block
    Load load;

    // The cell counts from the first of those in shared memory.
    static DEVICE_FN FloatQuad &of_cell(int line, unsigned cell) {
        return block_shared<Shared>().of_cell[line][cell * blockDim.x + threadIdx.x];
    }

    static DEVICE_FN void add_to_nodes(FloatQuad &sums, const FloatQuad &weights, float factor) {
#pragma unroll
        for (int node = 0; node < NODES; node++)
            sums.values[node] = fmaf(weights.values[node], factor, sums.values[node]);
    }

    static DEVICE_FN void share(const FloatQuad (&sums)[Count]) {
#pragma unroll
        for (int line = 0; line < Count; line++)
            of_cell(line, threadIdx.y) = sums[line];
    }

    DEVICE_FN void share_moments(int64_t cell) const {
        FloatQuad moments[Count] = {};
        const int64_t first = cell * filter.cell;
        const int count = int(min64(filter.cell, length - first));
        auto next = load(first);
#pragma unroll 4
        for (int i = 0; i < count; i++) {
            const FloatQuad basis = reinterpret_cast<const FloatQuad *>(tables.basis)[i];
            float samples[Count];
            next(samples);
#pragma unroll
            for (int line = 0; line < Count; line++)
                add_to_nodes(moments[line], basis, samples[line]);
        }
        share(moments);
    }

    // `place` is that of the cell among those in reach.
    DEVICE_FN void add_cell(FloatQuad (&values)[Count], int cell, int place) const {
        FloatQuad couplings[NODES];
#pragma unroll
        for (int node = 0; node < NODES; node++)
            couplings[node] =
                reinterpret_cast<const FloatQuad *>(tables.couplings)[place * NODES + node];
#pragma unroll
        for (int line = 0; line < Count; line++) {
            const FloatQuad moments = of_cell(line, cell);
#pragma unroll
            for (int node = 0; node < NODES; node++)
                add_to_nodes(values[line], couplings[node], moments.values[node]);
        }
    }

    DEVICE_FN void share_values() const {
        const int64_t own = first_cell + threadIdx.y;
        const int64_t end =
            min64(ceil_div(wanted.end, filter.cell) + filter.reach, ceil_div(length, filter.cell));
        FloatQuad values[Count] = {};
        for (int64_t start = max64(first_cell - filter.reach, 0); start < end;
             start += blockDim.y) {
            if (start + threadIdx.y < end)
                share_moments(start + threadIdx.y);
            block_barrier();
            const int offset = int(start - own) + filter.reach;
            const int last =
                min(int(min64(blockDim.y, end - start)) - 1, 2 * filter.reach - offset);
#pragma unroll 1
            for (int i = max(-offset, 0); i <= last && own * filter.cell < wanted.end; i++)
                add_cell(values, i, offset + i);
            block_barrier();
        }
        share(values);
        block_barrier();
    }

    // To the outputs from `first` on. For each, the taps beyond its own radius have no weight.
    DEVICE_FN void add_fringe(Group &sums, int64_t first, row_range fringe) const {
        int count = int(row_count(fringe));
        if (count <= 0)
            return;
        const float *weights = tables.weights + (fringe.first - first + filter.radius);
        float window[GROUP_OUTPUTS];
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++)
            window[k] = weights[-1 - k];
        auto next = load(fringe.first);
        const auto add_tap = [&] {
            float samples[Count];
            next(samples);
#pragma unroll
            for (int k = GROUP_OUTPUTS - 1; k > 0; k--)
                window[k] = window[k - 1];
            window[0] = *weights++;
#pragma unroll
            for (int i = 0; i < GROUP_OUTPUTS * Count; i++)
                sums[i / Count][i % Count] =
                    fmaf(window[i / Count], samples[i % Count], sums[i / Count][i % Count]);
        };
        // Whole turns of the window move no registers. They are spelt out, since CUDA 13.0 can drop
        // the remainder of a loop that it unrolls five times.
#pragma unroll 1
        for (; count >= GROUP_OUTPUTS; count -= GROUP_OUTPUTS)
#pragma unroll
            for (int k = 0; k < GROUP_OUTPUTS; k++)
                add_tap();
#pragma unroll 1
        for (; count > 0; count--)
            add_tap();
    }

    // Makes outputs `own`, of those from `first` on in one of the block's cells.
    DEVICE_FN void sum_group(Group &sums, int cell, int place, int64_t first, row_range own) const {
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++) {
            const FloatQuad basis =
                reinterpret_cast<const FloatQuad *>(tables.basis)[min(place + k, filter.cell - 1)];
#pragma unroll
            for (int line = 0; line < Count; line++) {
                const FloatQuad values = of_cell(line, cell);
#pragma unroll
                for (int node = 0; node < NODES; node++)
                    sums[k][line] = fmaf(basis.values[node], values.values[node], sums[k][line]);
            }
        }
        add_fringe(sums, first, fringe_of(&filter, own.first, first_cell + cell, length, false));
        add_fringe(sums, first, fringe_of(&filter, own.end - 1, first_cell + cell, length, true));
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++) {
            const float scale = tables.scales[first + min(k, int(own.end - 1 - first))];
#pragma unroll
            for (float &sum : sums[k])
                sum *= scale;
        }
    }

    // All threads call `store(first, own, sums)` together. With `in_order`, neighbouring threads
    // have neighbouring groups; otherwise the same group of their cells, and so equal fringes.
    template <typename Store>
    DEVICE_FN void make(bool in_order, Store store) const {
        share_values();
        const unsigned groups_each = (filter.cell + GROUP_OUTPUTS - 1) / GROUP_OUTPUTS;
        const unsigned cells =
            (unsigned(wanted.end - first_cell * filter.cell) + filter.cell - 1) / filter.cell;
        for (unsigned start = 0; start < cells * groups_each; start += blockDim.y) {
            const unsigned group = start + threadIdx.y;
            const int cell = int(in_order ? group / groups_each : group % cells);
            const int place = int(in_order ? group % groups_each : group / cells) * GROUP_OUTPUTS;
            const int64_t first = (first_cell + cell) * filter.cell + place;
            const row_range own = {
                max64(first, wanted.first),
                min64(first + min(filter.cell - place, int{GROUP_OUTPUTS}), wanted.end)};
            Group sums = {};
            if (own.first < own.end)
                sum_group(sums, cell, place, first, own);
            store(first, own, sums);
        }
    }
};

template <int Count, typename Load, typename Store>
DEVICE_FN void filter_lines(const wide_gaussian &filter, const task &task, int64_t length,
                            row_range outputs, int64_t tile, int tile_cells, bool in_order,
                            Load load, Store store) {
    const int64_t first_cell = outputs.first / filter.cell + tile * tile_cells;
    outputs.end = min64(outputs.end, (first_cell + tile_cells) * filter.cell);
    if (first_cell * filter.cell < outputs.end)
        Lines<Count, Load>{
            filter, find_wide_tables(&filter, task.tables), length, first_cell, outputs, load}
            .make(in_order, store);
}

// A thread's lines are a quad of columns. With `Whole`, all of the block's are aligned and inside.
template <typename Px, bool Whole>
DEVICE_FN void filter_columns(const Batch &batch, const task &task, int tile_cells,
                              const wide_gaussian &filter) {
    const int rows_each = rows_between_passes(&filter);
    const int64_t samples = task.in.width * Px::CHANNELS;
    const int64_t x = (batch.tile_x() * blockDim.x + threadIdx.x) * QUAD;
    const row_range rows = task.out.rows;
    const auto load = [&](int64_t y, alpha_weighting alpha = ALPHA_MULTIPLIES) {
        return [alpha, column = QuadColumn<Px>(task.in, y, x)](float(&to)[QUAD]) mutable {
            widen_quad<Px>(to, column.template next<Whole>(), alpha);
        };
    };
    const auto store_row = [&](int64_t row, const float(&floats)[QUAD]) {
        Packet<float, QUAD> quad;
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            quad.set(i, floats[i]);
        if (row < rows.first || row >= rows.end)
            return;
        if (Whole)
            quad.store_aligned(reinterpret_cast<float *>(view_row(&task.out, row)) + x);
        else
            quad.store(view_row(&task.out, row), x, samples);
    };
    const auto store = [&](int64_t first, row_range own, const auto &sums) {
#pragma unroll
        for (int k = 0; k < GROUP_OUTPUTS; k++) {
            if (k < int(own.first - first) || k >= int(own.end - first))
                continue;
            store_row((first + k) * rows_each, sums[k]);
            if (rows_each > 1) {
                float unweighted[QUAD];
                load(first + k, ALPHA_UNWEIGHTED)(unweighted);
                store_row((first + k) * rows_each + 1, unweighted);
            }
        }
    };
    filter_lines<QUAD>(filter, task, task.in.height,
                       {rows.first / rows_each, ceil_div(rows.end, rows_each)}, batch.tile_y(),
                       tile_cells, false, load, store);
}

template <typename Px>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    vertical_kernel(Batch batch, int tile_cells, bool aligned,
                    const __grid_constant__ wide_gaussian filter) {
    const task task = batch.my_task();
    const int64_t left_in_row = task.in.width * Px::CHANNELS - batch.tile_x() * blockDim.x * QUAD;
    if (aligned && left_in_row >= blockDim.x * QUAD)
        filter_columns<Px, true>(batch, task, tile_cells, filter);
    else if (left_in_row > 0)
        filter_columns<Px, false>(batch, task, tile_cells, filter);
}

// A thread's lines are the channels of this many rows.
template <typename Px>
constexpr int ROWS_TOGETHER = QUAD / Px::CHANNELS;

template <typename Px, bool Aligned>
struct alignas(Aligned &&Px::HAS_ALPHA ? Px::CHANNELS * sizeof(float) : sizeof(float)) FloatPixel {
    float of[Px::CHANNELS];
};

// Stores a row's results. Between them, the lanes of a warp have consecutive pixels.
template <typename Px, typename Own, int Count>
DEVICE_FN void store_pixels(const product_form &form, uint8_t *out, const Own *inputs,
                            row_range own, const float (&sums)[GROUP_OUTPUTS][Count], int line) {
    constexpr int CHANNELS = Px::CHANNELS;
    const int lane = int(threadIdx.y % WARP_LANES);
    const int64_t start = warp_read(own.first, 0);
    const int size = int(warp_read(own.end, WARP_LANES - 1) - start) * CHANNELS;
    uint8_t *results = block_shared<Shared>().of_warp[threadIdx.y / WARP_LANES];
#pragma unroll
    for (int k = 0; k < GROUP_OUTPUTS; k++) {
        if (k >= int(row_count(own)))
            break;
        const Own input = form.sharpening != 0 ? inputs[own.first + k] : Own{};
        const float last_sum = sums[k][line + CHANNELS - 1];
        const float reciprocal = Px::HAS_ALPHA ? reciprocal_of_alpha<uint8_t>(last_sum) : 1;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            results[(int(own.first - start) + k) * CHANNELS + c] = sum_to_sample<uint8_t>(
                finished_sum(&form, Px::HAS_ALPHA, c == CHANNELS - 1, sums[k][line + c], last_sum,
                             reciprocal, input.of[c]),
                float(form.out.white));
    }
    warp_barrier();
    out += start * CHANNELS + lane;
#pragma unroll
    for (int i = 0; i < GROUP_OUTPUTS * CHANNELS * WARP_LANES; i += WARP_LANES)
        if (i < size - lane)
            out[i] = results[i + lane];
    warp_barrier();
}

// `Aligned` says that the input's rows start on whole quads.
template <typename Px, bool Aligned>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    horizontal_kernel(Batch batch, const __grid_constant__ wide_gaussian filter) {
    constexpr int CHANNELS = Px::CHANNELS, ROWS = ROWS_TOGETHER<Px>, LINES = ROWS * CHANNELS;
    using Floats = FloatPixel<Px, Aligned>;
    const task task = batch.my_task();
    const int64_t top = task.out.rows.first + batch.tile_y() * ROWS;
    if (top >= task.out.rows.end)
        return;
    const int rows = int(min64(ROWS, task.out.rows.end - top));
    const int rows_each = rows_between_passes(&filter);
    const auto input_row = [&](int row, int which) {
        return reinterpret_cast<const Floats *>(
            view_row(&task.in, (top + min(row, rows - 1)) * rows_each + which));
    };
    const auto load = [&](int64_t x) {
        const Floats *from[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            from[row] = input_row(row, 0) + x;
        return [=](float(&to)[LINES]) mutable {
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                const Floats pixel = *from[row]++;
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    to[row * CHANNELS + c] = pixel.of[c];
            }
        };
    };
    const auto store = [&](int64_t, row_range own, const auto &sums) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (row < rows)
                store_pixels<Px>(filter.form, view_row(&task.out, top + row),
                                 input_row(row, rows_each - 1), own, sums, row * CHANNELS);
    };
    filter_lines<LINES>(filter, task, task.in.width, {0, task.in.width}, batch.tile_x(), blockDim.y,
                        true, load, store);
}

} // namespace

launch_status launch_wide_vertical(const launch *launch) {
    const auto &filter = *static_cast<const wide_gaussian *>(launch->params);
    const Extent extent = batch_extent(*launch);
    const dim3 block(STRIP_QUADS, THREADS / STRIP_QUADS);
    // A band may start inside a cell.
    const Extent area = {extent.x * launch->in.channels,
                         extent.y / rows_between_passes(&filter) + filter.cell};
    // A cell for each thread, unless that leaves too few blocks.
    int tile_cells = int(block.y);
    const auto tiles = [&] {
        return tiles_over(area, {int64_t{STRIP_QUADS} * QUAD, int64_t{tile_cells} * filter.cell});
    };
    while (tile_cells > FEWEST_TILE_CELLS &&
           tiles().x * tiles().y * launch->count < BLOCKS_TO_FILL_A_GPU)
        tile_cells /= 2;
    const Tiling tiling = {tiles(), block, sizeof(Shared)};
    return with_channels<uint8_t>(launch->in.channels, [&](auto pixel) {
        return launch_tiles("wide vertical", vertical_kernel<decltype(pixel)>, *launch, tiling,
                            tile_cells, rows_are_aligned(*launch), filter);
    });
}

launch_status launch_wide_horizontal(const launch *launch) {
    const auto &filter = *static_cast<const wide_gaussian *>(launch->params);
    const Extent extent = batch_extent(*launch);
    // No more threads than the row has groups, but whole warps.
    const int64_t groups = ceil_div(extent.x, filter.cell) * ceil_div(filter.cell, GROUP_OUTPUTS);
    const dim3 block(1, unsigned(min64(round_up(groups, WARP_LANES), THREADS)));
    return with_channels<uint8_t>(launch->in.channels, [&](auto pixel) {
        using Px = decltype(pixel);
        const Extent tile = {int64_t{block.y} * filter.cell, ROWS_TOGETHER<Px>};
        return launch_tiles("wide horizontal",
                            rows_are_aligned(*launch) ? horizontal_kernel<Px, true>
                                                      : horizontal_kernel<Px, !Px::HAS_ALPHA>,
                            *launch, {tiles_over(extent, tile), block, sizeof(Shared)}, filter);
    });
}
