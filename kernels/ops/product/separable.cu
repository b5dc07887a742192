// A block makes ROWS rows of a strip of the image. Each thread first sums a quad of columns for all
// of those rows, into shared memory; then it sums along one row for a run of samples. Both passes
// slide a window of inputs through registers, so that nearly all instructions are multiply-adds.
#include "kernels/ops/product/separable.h"

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int ROWS = 8;
constexpr int RUN = 32;  // samples
constexpr int GROUP = 8; // taps that are unrolled together
constexpr int MAX_THREADS = 256;
// Room for two blocks of this size caps the registers so that five of the small blocks fit.
constexpr int BOUND_THREADS = MAX_THREADS / 4 * 5;
static_assert(GROUP % ROWS == 0, "a group turns the window of rows full circle");
static_assert(RUN == ROWS * QUAD, "both passes give a thread as many sums");

// The columns of a block, in samples.
struct Strip {
    int outputs; // a multiple of RUN
    int margin;  // on either side of them: the radius, rounded up to whole quads and pixels
};

// Shared memory has a line for each row, then one of edge scales. Their odd length in quads puts
// the same run of ROWS rows in different banks.
__host__ __device__ int line_quads(int threads) {
    return threads + 1;
}

template <typename Px, bool Whole>
DEVICE_FN void sum_columns(float (&sums)[ROWS][QUAD], const view &in, QuadColumn<Px> column,
                           int64_t top, const separable_filter &filter) {
    using Quad = typename QuadColumn<Px>::Quad;
    const int taps = 2 * filter.radius + 1;
    const int first = int(max64(in.rows.first - top, 0));
    const int count = column.inside ? int(min64(in.rows.end - top, taps + ROWS - 1)) - first : 0;
    unsigned row = -first; // of the next load, counted from the first that exists
    const auto load = [&] { return column.template next<Whole>(row++ < unsigned(count)); };

    float window[ROWS][QUAD];
    Quad above[ROWS - 1], ahead[GROUP];
#pragma unroll
    for (Quad &quad : above)
        quad = load();
#pragma unroll
    for (Quad &quad : ahead)
        quad = load();
#pragma unroll
    for (int i = 0; i < ROWS - 1; i++)
        widen_quad<Px>(window[i], above[i], filter.form.alpha);
    for (int group = 0;; group += GROUP) {
#pragma unroll
        for (int t = 0; t < GROUP; t++) {
            if (t % 2 == 1 && group + t == taps)
                return;
            widen_quad<Px>(window[(t + ROWS - 1) % ROWS], ahead[t], filter.form.alpha);
            ahead[t] = load();
            const float weight = filter.weights[group + t];
#pragma unroll
            for (int i = 0; i < ROWS * QUAD; i++)
                sums[i / QUAD][i % QUAD] =
                    fmaf(weight, window[(t + i / QUAD) % ROWS][i % QUAD], sums[i / QUAD][i % QUAD]);
        }
    }
}

template <typename Px>
DEVICE_FN void vertical_pass(FloatQuad *lines, const view &in, int64_t first_sample, int64_t y,
                             const separable_filter &filter) {
    const int64_t top = y - filter.radius;
    const QuadColumn<Px> column(in, top, first_sample + threadIdx.x * QUAD);
    float sums[ROWS][QUAD] = {};
    if (warp_ballot(column.inside && !column.is_whole()))
        sum_columns<Px, false>(sums, in, column, top, filter);
    else
        sum_columns<Px, true>(sums, in, column, top, filter);
    if (top < 0 || y + ROWS + filter.radius > in.height) {
        const float scale = edge_scale(&filter, y + lane_index(), in.height);
#pragma unroll
        for (int i = 0; i < ROWS * QUAD; i++)
            sums[i / QUAD][i % QUAD] *= warp_read(scale, i / QUAD);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        store_quads(&lines[row * line_quads(blockDim.x) + threadIdx.x], sums[row]);
}

// `line` starts `margin` pixels before the run.
template <typename Px, int Channels = Px::CHANNELS>
DEVICE_FN void sum_along_row(float (&sums)[RUN], const FloatQuad *line, int margin,
                             const separable_filter &filter) {
    constexpr int WINDOW = (RUN + (GROUP - 1) * Channels + QUAD - 1) / QUAD * QUAD;
    const int taps = 2 * filter.radius + 1;
    for (int group = filter.radius - margin; group < taps; group += GROUP) {
        float window[WINDOW];
        load_quads(window, line);
        line += GROUP * Channels / QUAD;
#pragma unroll
        for (int t = 0; t < GROUP; t++) {
            if (unsigned(group + t) >= unsigned(taps))
                continue;
            const float weight = filter.weights[group + t];
#pragma unroll
            for (int i = 0; i < RUN; i++)
                sums[i] = fmaf(weight, window[i + t * Channels], sums[i]);
        }
    }
}

template <typename Px>
DEVICE_FN void store_run(float (&sums)[RUN], const task &task, int64_t first, int64_t y,
                         const product_form &form) {
    using Sample = typename Px::Sample;
    constexpr int CHANNELS = Px::CHANNELS;
    const int64_t length = task.out.width * CHANNELS;
    constexpr int SAMPLES_TOGETHER = Px::HAS_ALPHA ? CHANNELS : 1;
    Packet<Sample, RUN> own = {}, run;
    const auto finish = [&](bool sharpens) {
#pragma unroll
        for (int pixel = 0; pixel < RUN; pixel += SAMPLES_TOGETHER) {
            const float last_sum = sums[pixel + SAMPLES_TOGETHER - 1];
            const float reciprocal = Px::HAS_ALPHA ? reciprocal_of_alpha<Sample>(last_sum) : 1;
#pragma unroll
            for (int i = pixel; i < pixel + SAMPLES_TOGETHER; i++) {
                const bool is_last = i % CHANNELS == CHANNELS - 1;
                const float result = finished_sum(&form, Px::HAS_ALPHA, is_last, sums[i], last_sum,
                                                  reciprocal, sample_value<float>(own, i));
                // A count that is copied needs no rounding.
                const bool copied =
                    std::is_integral_v<Sample> && Px::HAS_ALPHA && is_last && sharpens;
                run.set(i,
                        copied ? own.get(i) : sum_to_sample<Sample>(result, float(form.out.white)));
            }
        }
    };
    if (form.sharpening != 0) {
        own.load(view_row(&task.in, y), first, length);
        finish(true);
    } else {
        finish(false);
    }
    run.store(view_row(&task.out, y), first, length);
}

template <typename Px>
__global__ void __launch_bounds__(BOUND_THREADS, 2)
    separable_kernel(Batch batch, Strip strip, const __grid_constant__ separable_filter filter) {
    constexpr int CHANNELS = Px::CHANNELS;
    const task task = batch.my_task();
    const int64_t length = task.out.width * CHANNELS;
    const int64_t first = batch.tile_x() * strip.outputs;
    const int64_t top = task.out.rows.first + batch.tile_y() * ROWS;
    if (first >= length || top >= task.out.rows.end)
        return;
    FloatQuad *lines = &block_shared<FloatQuad>();
    FloatQuad *scales = lines + ROWS * line_quads(blockDim.x);
    const bool at_edge = first < strip.margin || first + strip.outputs + strip.margin > length;
    vertical_pass<Px>(lines, task.in, first - strip.margin, top, filter);
    if (at_edge) {
#pragma unroll 1
        for (int i = threadIdx.x; i < strip.outputs; i += blockDim.x)
            scales[i / QUAD].values[i % QUAD] =
                edge_scale(&filter, (first + i) / CHANNELS, task.out.width);
    }
    block_barrier();

    const int row = threadIdx.x % ROWS, start = threadIdx.x / ROWS * RUN;
    if (start >= strip.outputs || first + start >= length || top + row >= task.out.rows.end)
        return;
    float sums[RUN] = {};
    sum_along_row<Px>(sums, lines + row * line_quads(blockDim.x) + start / QUAD,
                      strip.margin / CHANNELS, filter);
    if (at_edge) {
        float factors[RUN];
        load_quads(factors, scales + start / QUAD);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] *= factors[i];
    }
    store_run<Px>(sums, task, first + start, top + row, filter.form);
}

// The fewest strips that cover a row, all of one width.
Strip strip_for(int64_t length, int channels, int radius) {
    const int margin = int(round_up(radius * channels, channels == 3 ? 3 * QUAD : QUAD));
    // Small blocks wait less at their barrier, and a narrow margin costs them little.
    const int threads = margin <= RUN ? MAX_THREADS / 2 : MAX_THREADS;
    const int most = (threads * QUAD - 2 * margin) / RUN * RUN;
    return {int(round_up(ceil_div(length, ceil_div(length, most)), RUN)), margin};
}

} // namespace

launch_status launch_separable(const launch *launch) {
    const auto &filter = *static_cast<const separable_filter *>(launch->params);
    const Extent extent = batch_extent(*launch);
    const int64_t length = extent.x * launch->in.channels;
    const Strip strip = strip_for(length, launch->in.channels, filter.radius);
    const int threads = int(round_up((strip.outputs + 2 * strip.margin) / QUAD, WARP_LANES));
    const Tiling tiling = {tiles_over({length, extent.y}, {strip.outputs, ROWS}), dim3(threads),
                           sizeof(FloatQuad) * (ROWS + 1) * line_quads(threads)};
    return with_any_layout(launch->in, [&](auto pixel) {
        return launch_tiles("separable filter", separable_kernel<decltype(pixel)>, *launch, tiling,
                            strip, filter);
    });
}
