#include "kernels/ops/point/levels.h"

#include "kernels/common/rounding.h"
#include "kernels/ops/point/pointwise.cuh"

namespace {

template <typename P>
struct Levels {
    using In = P;
    using Out = P;
    using Sample = typename P::Sample;

    levels curve;

    DEVICE_FN void operator()(const Sample (&in)[P::CHANNELS], Sample (&out)[P::CHANNELS]) const {
        out[P::CHANNELS - 1] = in[P::CHANNELS - 1];
#pragma unroll
        for (int c = 0; c < colour_channels(P::CHANNELS); c++) {
            const float value = apply_levels(in[c], curve.exponent != 1, curve);
            out[c] = std::is_integral_v<Sample> ? Sample(round_to_sample(value, curve.white))
                                                : Sample(value);
        }
    }
};

} // namespace

launch_status launch_levels(const launch *launch) {
    return with_any_layout<AS_GRAY>(launch->in, [&](auto pixel) {
        return launch_pointwise("levels", *launch,
                                Levels<decltype(pixel)>{*static_cast<const levels *>(launch->params)});
    });
}
