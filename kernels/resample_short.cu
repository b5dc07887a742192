// The 8-bit banded product where bands are short and do not overlap, as a box filter's are. Nothing
// is then summed twice if each thread makes a pixel by itself, alpha and all, and the tensor cores
// would mostly multiply zeros.
#include "kernels/resample.h"

#include "kernels/layouts.cuh"
#include "kernels/runs.cuh"
#include "kernels/shared/banded.h"
#include "kernels/shared/resample.h"

namespace {

constexpr int ROWS_AT_ONCE = 4; // whose loads would otherwise wait for each other

template <int Channels, bool Aligned>
DEVICE_FN Packet<uint8_t, MAX_CHANNELS> load_pixel(const uint8_t *from) {
    Packet<uint8_t, MAX_CHANNELS> pixel = {};
    if (Aligned && Channels == MAX_CHANNELS)
        pixel.load_aligned(from);
    else
        pixel.load_unaligned(from, Channels);
    return pixel;
}

template <int Channels>
DEVICE_FN void add_pixel(int32_t (&sums)[Channels], const Packet<uint8_t, MAX_CHANNELS> &pixel,
                         int32_t weight) {
#pragma unroll
    for (int c = 0; c < Channels; c++) {
        const bool weighted = has_alpha(Channels) && c < Channels - 1;
        sums[c] += weight *
                   (weighted ? premultiplied(pixel.get(c), pixel.get(Channels - 1)) : pixel.get(c));
    }
}

template <int Channels>
DEVICE_FN void store_pixel(uint8_t *to, const int32_t (&sums)[Channels]) {
    const uint8_t last = resampled(sums[Channels - 1]);
#pragma unroll
    for (int c = 0; c < Channels - 1; c++)
        to[c] =
            has_alpha(Channels) ? unpremultiplied(resampled(sums[c]), last) : resampled(sums[c]);
    to[Channels - 1] = last;
}

template <int Channels, bool Aligned>
__global__ void __launch_bounds__(RUN_THREADS) short_bands_kernel(const Batch batch) {
    const task task = batch.my_task();
    const auto [x, y] = thread_place(batch, task.out, {1, 1});
    if (x >= task.out.width || y >= task.out.rows.end)
        return;
    const auto *bands = static_cast<const band *>(task.tables);
    const auto *weights =
        reinterpret_cast<const int32_t *>(bands + task.out.height + task.out.width);
    const band down = bands[y], along = bands[task.out.height + x];
    const uint8_t *corner = view_row(&task.in, down.first) + int64_t{along.first} * Channels;

    int32_t sums[Channels];
#pragma unroll
    for (int32_t &sum : sums)
        sum = RESAMPLE_HALF;
    for (int top = 0; top < down.count; top += ROWS_AT_ONCE) {
        const uint8_t *rows[ROWS_AT_ONCE];
        int32_t row_sums[ROWS_AT_ONCE][Channels];
#pragma unroll
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            rows[i] = corner + min(top + i, down.count - 1) * task.in.pitch;
#pragma unroll
            for (int32_t &sum : row_sums[i])
                sum = RESAMPLE_HALF;
        }
#pragma unroll 2
        for (int tap = 0; tap < along.count; tap++) {
            const int32_t weight = weights[along.offset + tap];
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                add_pixel(row_sums[i], load_pixel<Channels, Aligned>(rows[i] + tap * Channels),
                          weight);
        }
#pragma unroll
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            const int32_t weight = top + i < down.count ? weights[down.offset + top + i] : 0;
#pragma unroll
            for (int c = 0; c < Channels; c++)
                sums[c] += weight * resampled(row_sums[i][c]);
        }
    }
    store_pixel(view_row(&task.out, y) + x * Channels, sums);
}

} // namespace

launch_status launch_resample_short_bands(const launch *launch) {
    const int channels = launch->in.channels;
    return launch_tiles("resample",
                        channels == 2               ? short_bands_kernel<2, false>
                        : channels == 3             ? short_bands_kernel<3, false>
                        : rows_are_aligned(*launch) ? short_bands_kernel<4, true>
                                                    : short_bands_kernel<4, false>,
                        *launch, run_tiling(batch_extent(*launch), {1, 1}));
}
