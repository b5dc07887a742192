#include "kernels/ops/point/flatten.h"
#include "kernels/ops/point/luma.h"
#include "kernels/ops/point/pointwise.cuh"
#include "kernels/ops/point/ramp.h"

namespace {

template <typename InPixel>
struct Threshold {
    using In = InPixel;
    using Out = Pixel<uint8_t, 1>;
    using Sample = typename In::Sample;

    uint32_t level;

    DEVICE_FN void operator()(const Sample (&in)[In::CHANNELS], uint8_t (&out)[1]) const {
        const auto colour = [&](int c) -> uint32_t {
            constexpr sample_type TYPE = TYPE_OF<Sample>;
            const uint32_t sample = in[c % colour_channels(In::CHANNELS)];
            return In::HAS_ALPHA ? composite(sample, in[In::CHANNELS - 1], full_white(TYPE), TYPE)
                                 : sample;
        };
        const uint32_t gray =
            In::CHANNELS < RGB_CHANNELS ? colour(0) : luma(colour(0), colour(1), colour(2));
        out[0] = gray > level ? UINT8_MAX : 0;
    }
};

} // namespace

launch_status launch_threshold(const launch *launch) {
    const uint32_t level = *static_cast<const uint32_t *>(launch->params);
    return with_integer_layout(launch->in, [&](auto pixel) {
        return launch_pointwise("threshold", *launch, Threshold<decltype(pixel)>{level});
    });
}
