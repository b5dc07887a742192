#include "kernels/ops/point/calibrate.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/runs.cuh"
#include "kernels/ops/product/product_form.h"

namespace {

constexpr int PIECE_BYTES = 16;

// The frame's samples for the picture's from `first` on.
template <typename Frame, int Count>
DEVICE_FN Packet<Frame, Count> load_frame(const uint8_t *row, int64_t first, int64_t width,
                                          int channels, int frame_channels) {
    Packet<Frame, Count> frame = {};
    if (frame_channels == channels) {
        frame.load(row, first, width * channels);
        return frame;
    }
    int64_t x = first / channels;
    int c = static_cast<int>(first % channels);
#pragma unroll
    for (int i = 0; i < Count; i++) {
        const int64_t at = min64(x, width - 1) * frame_channels + frame_channel(c, frame_channels);
        frame.set(i, reinterpret_cast<const Frame *>(row)[at]);
        if (++c == channels)
            c = 0, x++;
    }
    return frame;
}

template <calibration Calibration, typename Sample, typename Frame, int Count>
DEVICE_FN Packet<Sample, Count> calibrate(const Packet<Sample, Count> &in,
                                          const Packet<Frame, Count> &frame, float factor,
                                          float white) {
    Packet<Sample, Count> out;
#pragma unroll
    for (int i = 0; i < Count; i++) {
        const float value = calibrated(Calibration, in.get(i), frame.get(i), factor);
        out.set(i, std::is_integral_v<Sample> ? Sample(round_to_sample(value, white))
                                              : Sample(sum_to_float(value)));
    }
    return out;
}

// `alpha` has the bits of a piece that are alpha.
template <typename Sample, typename Frame>
__global__ void __launch_bounds__(RUN_THREADS)
    calibrate_kernel(Batch batch, calibrate_params params, layout pixels,
                     Packet<uint8_t, PIECE_BYTES> alpha) {
    constexpr int COUNT = PIECE_BYTES / sizeof(Sample);
    const task task = batch.my_task();
    const auto [first, y] = thread_place(batch, task.out, {COUNT, 1});
    const int64_t width = task.out.width, length = width * pixels.channels;
    if (first >= length || y >= task.out.rows.end)
        return;
    Packet<Sample, COUNT> in, out;
    in.load(view_row(&task.in, y), first, length);
    const uint8_t *frame_row = static_cast<const uint8_t *>(task.tables) +
                               y * frame_pitch(width, params.frame_channels, TYPE_OF<Frame>);
    const auto frame =
        load_frame<Frame, COUNT>(frame_row, first, width, pixels.channels, params.frame_channels);
    const auto white = static_cast<float>(pixels.white);
    if (std::is_same_v<Sample, Frame> && subtracts_counts(params, TYPE_OF<Sample>)) {
#pragma unroll
        for (int i = 0; i < out.WORDS; i++)
            out.words[i] = sizeof(Sample) == 1
                               ? __vsubus4(in.words[i], frame.words[i % frame.WORDS])
                               : __vsubus2(in.words[i], frame.words[i % frame.WORDS]);
    } else if (params.calibration == SUBTRACT_FRAME) {
        out = calibrate<SUBTRACT_FRAME>(in, frame, params.factor, white);
    } else {
        out = calibrate<DIVIDE_BY_FRAME>(in, frame, params.factor, white);
    }
#pragma unroll
    for (int i = 0; i < out.WORDS; i++)
        out.words[i] = (out.words[i] & ~alpha.words[i]) | (in.words[i] & alpha.words[i]);
    out.store(view_row(&task.out, y), first, length);
}

Packet<uint8_t, PIECE_BYTES> alpha_bits(layout pixels) {
    Packet<uint8_t, PIECE_BYTES> bits = {};
    for (int i = 0; has_alpha(pixels.channels) && i < PIECE_BYTES; i++)
        if (i / sample_bytes(pixels.type) % pixels.channels == pixels.channels - 1)
            bits.words[i / 4] |= uint32_t{UINT8_MAX} << i % 4 * 8;
    return bits;
}

template <typename Use>
launch_status with_type(sample_type type, Use use) {
    return type == SAMPLE_F32 ? use(Pixel<float, 1>()) : with_integer_type(type, use);
}

} // namespace

launch_status launch_calibrate(const launch *launch) {
    const auto &params = *static_cast<const calibrate_params *>(launch->params);
    const Extent area = batch_extent(*launch);
    const Tiling tiling = run_tiling({area.x * pixel_bytes(launch->in), area.y}, {PIECE_BYTES, 1});
    return with_type(launch->in.type, [&](auto in) {
        return with_type(params.frame_type, [&](auto frame) {
            return launch_tiles(
                "calibrate",
                calibrate_kernel<typename decltype(in)::Sample, typename decltype(frame)::Sample>,
                *launch, tiling, params, launch->in, alpha_bits(launch->in));
        });
    });
}
