#include "kernels/ops/histogram/clahe.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP_LANES;
constexpr int BYTE_BINS = 256, COPIES = 8;
constexpr int64_t PIXELS_PER_BLOCK = 16 << 10;

DEVICE_FN uint32_t *histogram_of(void *state, const clahe_params &params, int tile, uint32_t bins) {
    uint16_t *curves_end =
        static_cast<uint16_t *>(state) + int64_t{bins} * params.across * params.down;
    return reinterpret_cast<uint32_t *>(curves_end) + int64_t{bins} * tile;
}

// Neighbours often have the same tone, and so count in different copies of the bins.
struct ByteCounts {
    uint32_t counts[BYTE_BINS][COPIES];
};

// Each block counts some rows of a tile. 16-bit bins do not fit in shared memory.
template <sample_type Type>
__global__ void __launch_bounds__(THREADS)
    count_kernel(Batch batch, clahe_params params, int channels, int rows_each) {
    static_assert(BYTE_BINS == THREADS, "a thread looks after each bin");
    const task task = batch.my_task();
    const clahe_tile size = *static_cast<const clahe_tile *>(task.tables);
    const int tile = static_cast<int>(batch.tile_x());
    uint32_t *histogram = histogram_of(task.state, params, tile, bin_count(Type));
    auto &counts = block_shared<ByteCounts>().counts;
    for (int i = 0; i < COPIES; i++)
        counts[threadIdx.x][(threadIdx.x + i) % COPIES] = 0;
    block_barrier();
    const int64_t left = tile % params.across * size.width,
                  top = tile / params.across * size.height;
    const int64_t first = batch.tile_y() * rows_each, end = min64(first + rows_each, size.height);
    for (int64_t y = first + threadIdx.x / WARP_LANES; y < end; y += WARPS) {
        const uint8_t *row =
            view_row(&task.in, border_index(top + y, task.in.height, BORDER_MIRROR));
        for (int64_t i = left + lane_index(); i < left + size.width; i += WARP_LANES) {
            const int64_t x = border_index(i, task.in.width, BORDER_MIRROR);
            const uint32_t tone = tone_of(row, x, channels, Type);
            if (is_visible(row, x, channels, Type))
                atomicAdd(
                    Type == SAMPLE_U8 ? &counts[tone][threadIdx.x % COPIES] : &histogram[tone], 1U);
        }
    }
    block_barrier();
    uint32_t count = 0;
    for (int i = 0; i < COPIES; i++)
        count += counts[threadIdx.x][(threadIdx.x + i) % COPIES];
    if (count > 0)
        atomicAdd(&histogram[threadIdx.x], count);
}

struct Sums {
    uint32_t of_warp[WARPS];
};

// A block makes a tile's curve, and each thread a span of it.
__global__ void __launch_bounds__(THREADS)
    curve_kernel(Batch batch, clahe_params params, uint32_t bins) {
    void *state = batch.my_task().state;
    const int tile = static_cast<int>(batch.tile_x());
    const uint32_t *histogram = histogram_of(state, params, tile, bins);
    const uint32_t first = bins / THREADS * threadIdx.x, end = first + bins / THREADS;
    const auto sum_up_to = [&](uint32_t most, uint32_t &total) {
        uint32_t sum = 0;
        for (uint32_t bin = first; bin < end; bin++)
            sum += min(histogram[bin], most);
        return block_exclusive_sum(sum, block_shared<Sums>().of_warp, total);
    };
    uint32_t pixels, all_kept;
    sum_up_to(UINT32_MAX, pixels);
    const uint32_t most = most_in_a_bin(params.limit, pixels, bins);
    uint32_t kept = sum_up_to(most, all_kept);
    const refill back = make_refill(pixels, all_kept, bins);
    uint16_t *curve = static_cast<uint16_t *>(state) + int64_t{bins} * tile;
    for (uint32_t bin = first; bin < end; bin++) {
        kept += min(histogram[bin], most);
        curve[bin] = curve_at(static_cast<int32_t>(bin), static_cast<int32_t>(kept), back);
    }
}

// `first` is a tone's place in the first tile's curve.
DEVICE_FN uint32_t equalised(const uint16_t *first, int bins, int across, between columns,
                             between rows) {
    float values[4];
#pragma unroll
    for (int n = 0; n < 4; n++)
        values[n] = first[nearby_tile(n, columns, rows, across) * bins];
    return blend_curves(values, columns.share, rows.share);
}

constexpr int PIXELS = 4, ROWS = 8;

template <typename P>
__global__ void __launch_bounds__(RUN_THREADS) clahe_kernel(Batch batch, clahe_params params) {
    using Sample = typename P::Sample;
    constexpr int BINS = 1 << 8 * sizeof(Sample), COLOURS = P::CHANNELS - P::HAS_ALPHA;
    const task task = batch.my_task();
    const auto [x, top] = thread_place(batch, task.out, {PIXELS, ROWS});
    const int64_t width = task.out.width;
    if (x >= width)
        return;
    const clahe_tile size = *static_cast<const clahe_tile *>(task.tables);
    const auto *curves = static_cast<const uint16_t *>(in_global_memory(task.state));
    between columns[PIXELS];
#pragma unroll
    for (int i = 0; i < PIXELS; i++)
        columns[i] = tiles_around(int(min64(x + i, width - 1)), size.per_column, params.across);
#pragma unroll 1
    for (int64_t y = top; y < min64(top + ROWS, task.out.rows.end); y++) {
        const between rows = tiles_around(static_cast<int>(y), size.per_row, params.down);
        Packet<Sample, PIXELS *P::CHANNELS> in = {}, out = {};
        in.load(view_row(&task.in, y), x * P::CHANNELS, width * P::CHANNELS);
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            const auto own = [&](int c) { return in.get(i * P::CHANNELS + c % COLOURS); };
            const uint32_t old = COLOURS == 1 ? own(0) : luma(own(0), own(1), own(2));
            const uint32_t tone = equalised(curves + old, BINS, params.across, columns[i], rows);
#pragma unroll
            for (int c = 0; c < P::CHANNELS; c++)
                out.set(i * P::CHANNELS + c, c < COLOURS
                                                 ? Sample(with_tone(own(c), old, tone, BINS - 1))
                                                 : in.get(i * P::CHANNELS + c));
        }
        out.store(view_row(&task.out, y), x * P::CHANNELS, width * P::CHANNELS);
    }
}

} // namespace

launch_status launch_clahe_survey(const launch *launch) {
    const auto &params = *static_cast<const clahe_params *>(launch->params);
    const Extent area = batch_extent(*launch, &task::in);
    const Extent largest_tile = {area.x / params.across + 1, area.y / params.down + 1};
    const int64_t tiles = int64_t{params.across} * params.down;
    const auto rows_each =
        static_cast<int>(round_up(ceil_div(PIXELS_PER_BLOCK, largest_tile.x), WARPS));
    const launch_status status = launch_tiles(
        "clahe_count",
        launch->in.type == SAMPLE_U8 ? count_kernel<SAMPLE_U8> : count_kernel<SAMPLE_U16>, *launch,
        {{tiles, ceil_div(largest_tile.y, rows_each)}, THREADS, sizeof(ByteCounts)}, params,
        launch->in.channels, rows_each);
    if (status.error)
        return status;
    return launch_tiles("clahe_curve", curve_kernel, *launch, {{tiles, 1}, THREADS, sizeof(Sums)},
                        params, bin_count(launch->in.type));
}

launch_status launch_clahe(const launch *launch) {
    return with_integer_layout(launch->in, [&](auto pixel) {
        return launch_tiles("clahe", clahe_kernel<decltype(pixel)>, *launch,
                            run_tiling(batch_extent(*launch), {PIXELS, ROWS}),
                            *static_cast<const clahe_params *>(launch->params));
    });
}
