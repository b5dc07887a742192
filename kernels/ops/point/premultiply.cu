#include "kernels/ops/point/premultiply.h"

#include "kernels/ops/point/pointwise.cuh"

namespace {

template <int Channels, bool Undo>
struct Premultiply {
    using In = Pixel<uint8_t, Channels>;
    using Out = In;

    DEVICE_FN void operator()(const uint8_t (&in)[Channels], uint8_t (&out)[Channels]) const {
        const uint8_t alpha = out[Channels - 1] = in[Channels - 1];
#pragma unroll
        for (int c = 0; c < Channels - 1; c++)
            out[c] = Undo ? unpremultiplied(in[c], alpha) : premultiplied(in[c], alpha);
    }
};

template <bool Undo>
launch_status launch_for(const char *name, const launch &launch) {
    return launch.in.channels == 2 ? launch_pointwise(name, launch, Premultiply<2, Undo>())
                                   : launch_pointwise(name, launch, Premultiply<4, Undo>());
}

} // namespace

launch_status launch_premultiply(const launch *launch) {
    return launch_for<false>("premultiply", *launch);
}

launch_status launch_unpremultiply(const launch *launch) {
    return launch_for<true>("unpremultiply", *launch);
}
