#include "kernels/ops/point/srgb.h"

#include "kernels/ops/point/pointwise.cuh"
#include "kernels/ops/product/product_form.h"

namespace {

template <typename P, bool Cube>
struct ToSrgb {
    using In = P;
    using Out = P;
    using Sample = typename P::Sample;
    static constexpr bool IS_FLOAT = TYPE_OF<Sample> == SAMPLE_F32;
    static constexpr int COLOURS = P::CHANNELS - P::HAS_ALPHA;

    colour_map map;
    const float *__restrict__ tables;

    DEVICE_FN float light_of(int c, Sample sample) const {
        const float *curve = tables + c * map.curve_points;
        if constexpr (IS_FLOAT)
            return light_of_float(curve, sample);
        else
            return light_of_count(curve, map.curve_points, sample);
    }

    DEVICE_FN Sample encode(float light) const {
        if constexpr (IS_FLOAT)
            return sum_to_float(encode_srgb(light, map.white));
        else
            return static_cast<Sample>(round_to_sample(encode_srgb(light, map.white), map.white));
    }

    DEVICE_FN void operator()(const Sample (&in)[P::CHANNELS], Sample (&out)[P::CHANNELS]) const {
        out[P::CHANNELS - 1] = in[P::CHANNELS - 1];
        float light[COLOURS];
        if constexpr (Cube) {
            const float samples[] = {float(in[0]), float(in[1]), float(in[2])};
            light_in_cube(light, tables, map.per_count, samples);
        } else {
#pragma unroll
            for (int c = 0; c < COLOURS; c++)
                light[c] = light_of(c, in[c]);
        }
#pragma unroll
        for (int c = 0; c < COLOURS; c++) {
            if constexpr (COLOURS == 1)
                out[c] = encode(light[c]);
            else
                out[c] = encode(mix_primaries(map.matrix[c], light[0], light[1], light[2]));
        }
    }
};

template <typename P, bool Cube>
DEVICE_FN ToSrgb<P, Cube> for_task(const ToSrgb<P, Cube> &conversion, const task &task) {
    return {conversion.map, static_cast<const float *>(task.tables)};
}

} // namespace

launch_status launch_srgb(const launch *launch) {
    const colour_map &map = *static_cast<const colour_map *>(launch->params);
    return with_any_layout(launch->in, [&](auto pixel) {
        using P = decltype(pixel);
        if constexpr (P::CHANNELS >= PRIMARY_COUNT)
            if (map.curve_points == 0)
                return launch_pointwise("srgb", *launch, ToSrgb<P, true>{map, nullptr});
        return launch_pointwise("srgb", *launch, ToSrgb<P, false>{map, nullptr});
    });
}
