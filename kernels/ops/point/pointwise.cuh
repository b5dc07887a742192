// The skeleton of kernels that make each pixel from the one at the same place.
//
// A Map names its In and Out pixels, and has
//     DEVICE_FN void operator()(const In::Sample (&)[], Out::Sample (&)[]) const
// One that depends on a survey overloads for_task.
// One that treats all channels alike can take one-channel pixels, and so serve every layout.
#pragma once

#include <numeric>

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/common/runs.cuh"

// The map for one image. A thread asks once, so that no pixel waits for the survey's state.
template <typename Map>
DEVICE_FN Map for_task(const Map &map, const task &) {
    return map;
}

template <typename Map>
struct PointwiseShare {
    using In = typename Map::In;
    using Out = typename Map::Out;
    // The fewest pixels that are whole 16-byte pieces on both sides.
    static constexpr int PIXELS = 16 / std::gcd(16, std::gcd(In::BYTES, Out::BYTES));
    // A thread needs about 32 bytes on their way to keep the memory busy.
    static constexpr int ROWS = PIXELS * In::BYTES < 32 ? 2 : 1;
    using InPacket = Packet<typename In::Sample, PIXELS * In::CHANNELS>;
    using OutPacket = Packet<typename Out::Sample, PIXELS * Out::CHANNELS>;
    // Dealing costs more than it saves unless most of the traffic is stores.
    using Store =
        RunStore<typename Out::Sample, PIXELS * Out::CHANNELS, Out::BYTES >= 2 * In::BYTES>;

    static DEVICE_FN OutPacket apply(const Map &map, const InPacket &in) {
        OutPacket out;
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            typename In::Sample from[In::CHANNELS];
            typename Out::Sample to[Out::CHANNELS];
#pragma unroll
            for (int c = 0; c < In::CHANNELS; c++)
                from[c] = in.get(i * In::CHANNELS + c);
            map(from, to);
#pragma unroll
            for (int c = 0; c < Out::CHANNELS; c++)
                out.set(i * Out::CHANNELS + c, to[c]);
        }
        return out;
    }
};

template <typename Map>
__global__ void __launch_bounds__(RUN_THREADS)
    pointwise_kernel(const Batch batch, const __grid_constant__ Map map, const int width_factor) {
    using Share = PointwiseShare<Map>;
    constexpr int IN_CHANNELS = Map::In::CHANNELS, OUT_CHANNELS = Map::Out::CHANNELS;
    const task task = batch.my_task();
    const int64_t width = task.out.width * width_factor;
    const auto [x, y] = thread_place(batch, task.out, {Share::PIXELS, Share::ROWS});
    if (x >= width)
        return;
    typename Share::InPacket in[Share::ROWS] = {};
#pragma unroll
    for (int i = 0; i < Share::ROWS; i++)
        if (y + i < task.out.rows.end)
            in[i].load(view_row(&task.in, y + i), x * IN_CHANNELS, width * IN_CHANNELS);
    const Map own = for_task(map, task);
#pragma unroll
    for (int i = 0; i < Share::ROWS; i++)
        if (y + i < task.out.rows.end)
            Share::Store::store(Share::apply(own, in[i]), view_row(&task.out, y + i),
                                x * OUT_CHANNELS, width * OUT_CHANNELS);
}

template <typename Map>
launch_status launch_pointwise(const char *name, const launch &launch, const Map &map) {
    using Share = PointwiseShare<Map>;
    const int width_factor = launch.in.channels / Map::In::CHANNELS;
    const Extent extent = batch_extent(launch);
    const Tiling tiling = run_tiling({extent.x * width_factor, extent.y},
                                     {Share::PIXELS, Share::ROWS}, Share::Store::SHARED_BYTES);
    return launch_tiles(name, pointwise_kernel<Map>, launch, tiling, map, width_factor);
}
