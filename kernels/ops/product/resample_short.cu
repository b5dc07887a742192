// The 8-bit banded product where bands are short, as in enlarging and in box filters. The tensor
// cores would mostly multiply zeros. Instead a thread walks down one column of the result, alpha
// and all, with the last few rows of the horizontal pass in its registers.
#include "kernels/ops/product/resample.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"
#include "kernels/ops/point/premultiply.h"

namespace {

// Each walk starts by filling its window, so it is as long as leaves the GPU enough threads.
constexpr int64_t LONGEST_WALK = 32, THREADS_WANTED = 4 * BLOCKS_TO_FILL_A_GPU * RUN_THREADS;

using WholePixel = Packet<uint8_t, MAX_CHANNELS>;

template <int Channels>
struct Sums {
    int32_t of[Channels];

    DEVICE_FN Sums() {
#pragma unroll
        for (int32_t &sum : of)
            sum = RESAMPLE_HALF;
    }
};

template <int Channels, bool Aligned>
DEVICE_FN void add_pixel(Sums<Channels> &sums, const uint8_t *from, int32_t weight) {
    WholePixel pixel = {};
    if (Aligned)
        pixel.load_aligned(from);
    else
        pixel.load_unaligned(from, Channels);
#pragma unroll
    for (int c = 0; c < Channels; c++) {
        const bool weighted = has_alpha(Channels) && c < Channels - 1;
        sums.of[c] += weight * (weighted ? premultiplied(pixel.get(c), pixel.get(Channels - 1))
                                         : pixel.get(c));
    }
}

template <int Channels, bool Aligned>
DEVICE_FN void store_pixel(uint8_t *to, const Sums<Channels> &sums) {
    const uint8_t last = resampled(sums.of[Channels - 1]);
    WholePixel pixel = {};
#pragma unroll
    for (int c = 0; c < Channels; c++) {
        const uint8_t value = resampled(sums.of[c]);
        pixel.set(c,
                  has_alpha(Channels) && c < Channels - 1 ? unpremultiplied(value, last) : value);
    }
    if (Aligned)
        pixel.store_aligned(to);
    else
        pixel.store_unaligned(to, Channels);
}

// The latest results of the horizontal pass.
template <int Taps, int Channels>
struct Window {
    int32_t rows[Taps][Channels];

    DEVICE_FN void push(const Sums<Channels> &sums) {
#pragma unroll
        for (int c = 0; c < Channels; c++) {
#pragma unroll
            for (int tap = 0; tap < Taps - 1; tap++)
                rows[tap][c] = rows[tap + 1][c];
            rows[Taps - 1][c] = resampled(sums.of[c]);
        }
    }

    // Of the last `count` rows.
    DEVICE_FN Sums<Channels> sum(const int32_t *weights, int count) const {
        Sums<Channels> sums;
        const int32_t *last_weight = weights + count - 1;
#pragma unroll
        for (int back = 0; back < Taps; back++) {
            const int32_t weight = back < count ? last_weight[-back] : 0;
#pragma unroll
            for (int c = 0; c < Channels; c++)
                sums.of[c] += weight * rows[Taps - 1 - back][c];
        }
        return sums;
    }
};

// `Aligned` is for pixels that are whole words.
template <int Taps, int Channels, bool Aligned>
__global__ void __launch_bounds__(RUN_THREADS) short_bands_kernel(const Batch batch, int walk) {
    const task task = batch.my_task();
    const auto [x, top] = thread_place(batch, task.out, {1, walk});
    if (x >= task.out.width || top >= task.out.rows.end)
        return;
    const band *bands = short_bands(task.tables, true), *columns = short_bands(task.tables, false);
    const int32_t *weights = pass_weights(bands, task.out.height);
    const band along = columns[x];
    int32_t weights_along[Taps];
    int offsets[Taps];
#pragma unroll
    for (int tap = 0; tap < Taps; tap++) {
        weights_along[tap] =
            tap < along.count ? pass_weights(columns, task.out.width)[along.offset + tap] : 0;
        offsets[tap] = min(tap, along.count - 1) * Channels;
    }

    Window<Taps, Channels> window = {}; // of the rows before `next`
    int next = bands[top].first;
    const uint8_t *from = view_row(&task.in, next) + int64_t{along.first} * Channels;
    uint8_t *to = view_row(&task.out, top) + x * Channels;
    const band *const end = bands + min64(top + walk, task.out.rows.end);
    for (const band *row = bands + top; row < end; row++, to += task.out.pitch) {
        const band down = *row;
        for (; next < down.first + down.count; next++, from += task.in.pitch) {
            Sums<Channels> sums;
#pragma unroll
            for (int tap = 0; tap < Taps; tap++)
                add_pixel<Channels, Aligned>(sums, from + offsets[tap], weights_along[tap]);
            window.push(sums);
        }
        store_pixel<Channels, Aligned>(to, window.sum(weights + down.offset, down.count));
    }
}

template <int Taps>
launch_status launch_with_taps(const launch &launch) {
    const int channels = launch.in.channels;
    const Extent extent = batch_extent(launch);
    const int64_t walk =
        clamp64(extent.x * extent.y * launch.count / THREADS_WANTED, 1, LONGEST_WALK);
    return launch_tiles("resample",
                        channels == 2              ? short_bands_kernel<Taps, 2, false>
                        : channels == 3            ? short_bands_kernel<Taps, 3, false>
                        : rows_are_aligned(launch) ? short_bands_kernel<Taps, 4, true>
                                                   : short_bands_kernel<Taps, 4, false>,
                        launch, run_tiling(extent, {1, walk}), static_cast<int>(walk));
}

} // namespace

launch_status launch_resample_short_bands(const launch *launch) {
    const int taps = *static_cast<const int *>(launch->params);
    return taps <= 2   ? launch_with_taps<2>(*launch)
           : taps <= 4 ? launch_with_taps<4>(*launch)
                       : launch_with_taps<MOST_SHORT_TAPS>(*launch);
}
