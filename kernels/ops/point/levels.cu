#include "kernels/ops/point/levels.h"

#include "kernels/ops/point/pointwise.cuh"
#include "kernels/ops/product/product_form.h"

namespace {

template <typename P>
struct Levels {
    using In = P;
    using Out = P;
    using Sample = typename P::Sample;

    levels curve;
    const uint16_t *table;

    DEVICE_FN void operator()(const Sample (&in)[P::CHANNELS], Sample (&out)[P::CHANNELS]) const {
        out[P::CHANNELS - 1] = in[P::CHANNELS - 1];
#pragma unroll
        for (int c = 0; c < colour_channels(P::CHANNELS); c++) {
            if constexpr (sizeof(Sample) == 1)
                out[c] = static_cast<Sample>(__ldg(&table[in[c]]));
            else if constexpr (sizeof(Sample) == 2)
                out[c] = static_cast<Sample>(
                    round_to_sample(apply_levels(in[c], curve.exponent != 1, curve), curve.white));
            else
                out[c] = sum_to_float(apply_levels(in[c], curve.exponent != 1, curve));
        }
    }
};

template <typename P>
DEVICE_FN Levels<P> for_task(const Levels<P> &map, const task &task) {
    return {map.curve, static_cast<const uint16_t *>(task.tables)};
}

} // namespace

launch_status launch_levels(const launch *launch) {
    return with_any_layout<AS_GRAY>(launch->in, [&](auto pixel) {
        return launch_pointwise(
            "levels", *launch,
            Levels<decltype(pixel)>{*static_cast<const levels *>(launch->params), nullptr});
    });
}
