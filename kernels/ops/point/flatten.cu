#include "kernels/ops/point/flatten.h"

#include "kernels/ops/point/pointwise.cuh"

namespace {

template <typename Sample, int InChannels, int OutChannels>
struct Flatten {
    using In = Pixel<Sample, InChannels>;
    using Out = Pixel<Sample, OutChannels>;

    background under;

    DEVICE_FN void operator()(const Sample (&in)[InChannels], Sample (&out)[OutChannels]) const {
#pragma unroll
        for (int c = 0; c < OutChannels; c++) {
            out[c] = in[c % colour_channels(InChannels)];
            if constexpr (In::HAS_ALPHA)
                out[c] = static_cast<Sample>(
                    composite(out[c], in[InChannels - 1], under.rgb[c], TYPE_OF<Sample>));
        }
    }
};

} // namespace

launch_status launch_flatten(const launch *launch) {
    const background under = *static_cast<const background *>(launch->params);
    return with_integer_layout<AS_GRAY>(launch->in, [&](auto in) {
        using In = decltype(in);
        using Sample = typename In::Sample;
        if (launch->out.channels == 1)
            return launch_pointwise("flatten", *launch, Flatten<Sample, 2, 1>{under});
        return launch_pointwise("flatten", *launch,
                                Flatten<Sample, In::CHANNELS, RGB_CHANNELS>{under});
    });
}
