// A thread walks down a strip of 16-byte pieces, reading each input row once and keeping the sums
// of the output rows that it has begun in registers. It pays no heed to the left and right edges:
// afterwards the block makes those few columns by the definition.
#include "kernels/ops/neighbour/smooth.h"

#include "kernels/ops/neighbour/smooth_lanes.cuh"

namespace {

__constant__ smooth_weights WEIGHTS = SMOOTH_WEIGHTS;

constexpr int THREADS = 128;
// Every strip has more steps than this.
constexpr int ROWS_IN_FLIGHT = 2 * SMOOTH_RADIUS;
// Taller strips reread fewer rows; shorter ones give a small image more threads.
constexpr int MAX_STRIP_ROWS = 32, MIN_STRIP_ROWS = 2;
constexpr int64_t THREADS_TO_FILL_A_GPU = 1 << 16;

// Reads and writes one piece of each row.
template <typename In, typename Out, bool Aligned>
struct Column {
    using Window = SmoothWindow<In, Out>;
    int64_t piece;
    bool has_right;

    template <typename Part>
    static DEVICE_FN void load_part(Part &part, const typename In::Sample *from) {
        if constexpr (Aligned)
            part.load_aligned(from);
        else
            part.load_unaligned(from);
    }

    // What is missing is zero.
    DEVICE_FN Window load(const view &in, int64_t y, enum border border) const {
        Window window = {};
        y = border_index(y, in.height, border);
        const auto *own =
            reinterpret_cast<const typename In::Sample *>(view_row(&in, y)) + piece * Window::OWN;
        if (y >= 0)
            load_part(window.own, own);
        if (y >= 0 && piece > 0)
            load_part(window.left, own - Window::HALO);
        if (y >= 0 && has_right)
            load_part(window.right, own + Window::OWN);
        return window;
    }

    template <typename Result>
    DEVICE_FN void store(const view &out, int64_t y, const Result &result) const {
        uint8_t *to = view_row(&out, y) + piece * Result::BYTES;
        if constexpr (Aligned)
            result.store_aligned(to);
        else
            result.store_unaligned(to);
    }
};

// The four output rows that have seen some of their input rows, the oldest first.
template <typename Lanes, int Channels>
struct OpenSums {
    using Word = typename Lanes::Word;
    Word rows[SMOOTH_SIDE - 1][Lanes::WORDS];

    // Adds an input row to all of them, which completes the oldest.
    DEVICE_FN void advance(const typename Lanes::Window &window, Word (&complete)[Lanes::WORDS]) {
#pragma unroll
        for (int i = 0; i < Lanes::WORDS; i++) {
            const auto tap = [&](int dx) {
                return Lanes::at(window, i * Lanes::PER_WORD + dx * Channels);
            };
            const Word three = tap(-1) + tap(0) + tap(1);
            const Word outer = WEIGHTS.box5 * (tap(-2) + three + tap(2));
            const Word inner = outer + WEIGHTS.box3 * three;
            complete[i] = rows[0][i] + outer;
            rows[0][i] = rows[1][i] + inner;
            rows[1][i] = rows[2][i] + inner + WEIGHTS.centre * tap(0);
            rows[2][i] = rows[3][i] + inner;
            rows[3][i] = outer;
        }
    }
};

template <typename In, typename Out, bool Aligned>
DEVICE_FN void smooth_strip(const task &task, const Column<In, Out, Aligned> &column,
                            row_range strip, bool upwards, enum border border) {
    using Lanes = SmoothLanes<In, Out>;
    using Divisor = SmoothDivisor<typename Out::Sample>;
    const int direction = upwards ? -1 : 1;
    const int64_t start = (upwards ? strip.end - 1 : strip.first) - direction * SMOOTH_RADIUS;
    const int steps = static_cast<int>(row_count(strip)) + 2 * SMOOTH_RADIUS;
    const bool skips_rows = border == BORDER_SKIP && (strip.first < SMOOTH_RADIUS ||
                                                      strip.end > task.in.height - SMOOTH_RADIUS);
    Divisor divisor(smooth_row_weight(WEIGHTS, strip.first, task.in.height, border));

    typename Lanes::Window ahead[ROWS_IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < ROWS_IN_FLIGHT; i++)
        ahead[i] = column.load(task.in, start + direction * i, border);

    OpenSums<Lanes, Out::CHANNELS> open = {};
    for (int base = 0; base < steps; base += ROWS_IN_FLIGHT) {
#pragma unroll
        for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
            const int step = base + i;
            typename Lanes::Word sums[Lanes::WORDS];
            open.advance(ahead[i], sums);
            if (step + ROWS_IN_FLIGHT < steps)
                ahead[i] =
                    column.load(task.in, start + direction * (step + ROWS_IN_FLIGHT), border);
            if (step < 2 * SMOOTH_RADIUS || step >= steps)
                continue;
            const int64_t y = start + direction * (step - SMOOTH_RADIUS);
            if (skips_rows)
                divisor = Divisor(smooth_row_weight(WEIGHTS, y, task.in.height, border));
            column.store(task.out, y, Lanes::finish(sums, divisor));
        }
    }
}

// Samples of an output row, from `first` on.
struct Columns {
    int64_t first;
    int count;
};

DEVICE_FN Columns overlap(int64_t first, int64_t end, Columns tile) {
    first = max64(first, tile.first);
    return {first, static_cast<int>(max64(min64(end, tile.first + tile.count) - first, 0))};
}

// The whole block shares out the samples of its tile that the strips got wrong or left out.
template <typename In, typename Out>
DEVICE_FN void smooth_edges(const task &task, Columns tile, row_range rows, int64_t covered,
                            enum border border) {
    constexpr int REACH = SMOOTH_RADIUS * Out::CHANNELS;
    constexpr sample_type TYPE = sizeof(typename In::Sample) == 1 ? SAMPLE_U8 : SAMPLE_U16;
    const int64_t right_first = max64(covered - REACH, 0);
    const Columns left = overlap(0, min64(REACH, right_first), tile);
    const Columns right = overlap(right_first, task.out.width * Out::CHANNELS, tile);
    const int per_row = left.count + right.count;
    if (per_row == 0)
        return;
    block_barrier();
    const int count = per_row * static_cast<int>(row_count(rows));
    for (int i = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x); i < count;
         i += THREADS) {
        const int nth = i % per_row;
        const int64_t at = nth < left.count ? left.first + nth : right.first + (nth - left.count);
        const int64_t y = rows.first + i / per_row;
        store_sample(view_row(&task.out, y), at, TYPE,
                     smooth_sample(&task.in, make_layout(In::CHANNELS, TYPE),
                                   In::CHANNELS != Out::CHANNELS, WEIGHTS, border,
                                   at / Out::CHANNELS, y, static_cast<int>(at % Out::CHANNELS)));
    }
}

DEVICE_FN row_range rows_from(const view &out, int64_t offset, int count) {
    const int64_t first = min64(out.rows.first + offset, out.rows.end);
    return make_rows(first, min64(first + count, out.rows.end));
}

template <typename In, typename Out, bool Aligned>
__global__ void __launch_bounds__(THREADS)
    smooth_kernel(const Batch batch, const enum border border, const int strip_rows) {
    constexpr int OUTPUTS = SmoothWindow<In, Out>::OUTPUTS;
    const task task = batch.my_task();
    const int64_t whole_pieces = task.out.width * Out::CHANNELS / OUTPUTS;
    const int64_t first_piece = batch.tile_x() * blockDim.x, piece = first_piece + threadIdx.x;
    const int64_t first_strip = batch.tile_y() * blockDim.y, strip = first_strip + threadIdx.y;

    // Neighbouring strips walk in opposite directions, so that they read the rows that they share
    // at the same time, and the second finds them in the cache.
    const row_range rows = rows_from(task.out, strip * strip_rows, strip_rows);
    if (piece < whole_pieces && row_count(rows) > 0)
        smooth_strip<In, Out, Aligned>(task, {piece, piece + 1 < whole_pieces}, rows, strip % 2,
                                       border);

    smooth_edges<In, Out>(
        task, {first_piece * OUTPUTS, static_cast<int>(blockDim.x) * OUTPUTS},
        rows_from(task.out, first_strip * strip_rows, static_cast<int>(blockDim.y) * strip_rows),
        whole_pieces * OUTPUTS, border);
}

template <typename In, typename Out>
launch_status launch_for(const launch &launch) {
    const Extent extent = batch_extent(launch);
    const int64_t pieces = ceil_div(extent.x * Out::CHANNELS, SmoothWindow<In, Out>::OUTPUTS);
    const int64_t rows_each = ceil_div(pieces * extent.y * launch.count, THREADS_TO_FILL_A_GPU);
    const auto strip_rows = static_cast<int>(clamp64(rows_each, MIN_STRIP_ROWS, MAX_STRIP_ROWS));
    const dim3 block = block_for_width(pieces, THREADS);
    return launch_tiles(
        "smooth",
        rows_are_aligned(launch) ? smooth_kernel<In, Out, true> : smooth_kernel<In, Out, false>,
        launch, {tiles_over({pieces, extent.y}, {block.x, int64_t{block.y} * strip_rows}), block},
        static_cast<const smooth_params *>(launch.params)->border, strip_rows);
}

} // namespace

launch_status launch_smooth(const launch *launch) {
    return with_integer_layout(launch->in, [&](auto pixel) {
        using In = decltype(pixel);
        if constexpr (In::CHANNELS == 3)
            if (launch->out.channels == 1)
                return launch_for<In, Pixel<typename In::Sample, 1>>(*launch);
        return launch_for<In, In>(*launch);
    });
}
