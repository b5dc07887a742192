#include "kernels/ops/point/luma.h"
#include "kernels/ops/point/pointwise.cuh"

namespace {

template <typename Sample, int Channels>
struct Gray {
    using In = Pixel<Sample, Channels>;
    using Out = Pixel<Sample, Channels - 2>;

    DEVICE_FN void operator()(const Sample (&in)[In::CHANNELS],
                              Sample (&out)[Out::CHANNELS]) const {
        out[0] = static_cast<Sample>(luma(in[0], in[1], in[2]));
        if constexpr (In::HAS_ALPHA)
            out[1] = in[3];
    }
};

template <typename Sample>
launch_status launch_for(const launch &launch) {
    return has_alpha(launch.in.channels) ? launch_pointwise("gray", launch, Gray<Sample, 4>())
                                         : launch_pointwise("gray", launch, Gray<Sample, 3>());
}

} // namespace

launch_status launch_gray(const launch *launch) {
    return launch->in.type == SAMPLE_U8 ? launch_for<uint8_t>(*launch)
                                        : launch_for<uint16_t>(*launch);
}
