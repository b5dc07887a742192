#include "kernels/ops/point/pixel_map.h"

#include "kernels/ops/point/pointwise.cuh"

namespace {

// Memory sets the pace, so all formulas share a kernel.
template <typename InPixel, typename OutPixel>
struct PixelMap {
    using In = InPixel;
    using Out = OutPixel;

    map_params params;

    DEVICE_FN void operator()(const float (&in)[In::CHANNELS], float (&out)[Out::CHANNELS]) const {
        // A formula for other layouts must still find its samples.
        float pixel[MAX_CHANNELS] = {};
#pragma unroll
        for (int c = 0; c < In::CHANNELS; c++)
            pixel[c] = in[c];
#pragma unroll
        for (int c = 0; c < Out::CHANNELS; c++)
            out[c] = map_sample(params.map, {pixel, In::CHANNELS, c, params.values}, Out::CHANNELS);
    }
};

template <typename In, typename Out>
DEVICE_FN PixelMap<In, Out> for_task(const PixelMap<In, Out> &map, const task &task) {
    PixelMap<In, Out> own = map;
#pragma unroll
    for (int i = 0; i < MAP_VALUES; i++)
        if (map.params.surveyed)
            own.params.values[i] = static_cast<const float *>(task.state)[i];
    return own;
}

} // namespace

launch_status launch_pixel_map(const launch *launch) {
    const auto &params = *static_cast<const map_params *>(launch->params);
    return with_channels<float>(launch->in.channels, [&](auto in) {
        return with_channels<float>(launch->out.channels, [&](auto out) {
            return launch_pointwise("pixel map", *launch,
                                    PixelMap<decltype(in), decltype(out)>{params});
        });
    });
}
