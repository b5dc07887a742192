// The maps from each sample to a new one.
#include "kernels/ops/histogram/extremes.h"
#include "kernels/ops/point/pointwise.cuh"

namespace {

// The Map that puts each colour sample through a Curve, and keeps alpha.
template <typename InPixel, typename OutSample, typename Curve>
struct Tone {
    using In = InPixel;
    using Out = Pixel<OutSample, In::CHANNELS>;

    Curve curve;

    DEVICE_FN void operator()(const typename In::Sample (&in)[In::CHANNELS],
                              OutSample (&out)[In::CHANNELS]) const {
#pragma unroll
        for (int c = 0; c < colour_channels(In::CHANNELS); c++)
            out[c] = static_cast<OutSample>(curve(in[c]));
        if constexpr (In::HAS_ALPHA && std::is_same_v<typename In::Sample, float>)
            out[In::CHANNELS - 1] =
                static_cast<OutSample>(float_to_sample(in[In::CHANNELS - 1], TYPE_OF<OutSample>));
        else if constexpr (In::HAS_ALPHA)
            out[In::CHANNELS - 1] = in[In::CHANNELS - 1];
    }
};

using ::for_task;

template <typename In, typename OutSample, typename Curve>
DEVICE_FN Tone<In, OutSample, Curve> for_task(const Tone<In, OutSample, Curve> &tone,
                                              const task &task) {
    return {for_task(tone.curve, task)};
}

template <typename OutSample, typename In, typename Curve>
launch_status launch_curve(const char *name, const launch &launch, In, Curve curve) {
    return launch_pointwise(name, launch, Tone<In, OutSample, Curve>{curve});
}

template <typename OutSample>
struct Ramp {
    ramp values;
    bool surveyed;

    template <typename Sample>
    DEVICE_FN uint32_t operator()(Sample x) const {
        return sizeof(Sample) == 1 && sizeof(OutSample) == 1 ? apply_byte_ramp(x, values)
                                                             : apply_ramp(x, values);
    }
};

template <typename OutSample>
DEVICE_FN Ramp<OutSample> for_task(Ramp<OutSample> curve, const task &task) {
    if (curve.surveyed)
        curve.values = *static_cast<const ramp *>(task.state);
    return curve;
}

struct ToFloat {
    uint32_t white;

    DEVICE_FN float operator()(uint32_t x) const {
        return sample_to_float(x, white);
    }
};

template <typename Sample>
struct FromFloat {
    DEVICE_FN uint32_t operator()(float x) const {
        return float_to_sample(x, TYPE_OF<Sample>);
    }
};

struct Invert {
    uint32_t white;

    DEVICE_FN uint32_t operator()(uint32_t x) const {
        return white - x;
    }
};

struct Spectrum {
    float gain;

    DEVICE_FN uint32_t operator()(float x) const {
        return spectrum_sample(x, gain);
    }
};

DEVICE_FN Spectrum for_task(Spectrum, const task &task) {
    return {static_cast<const extremes *>(task.state)->spectrum_gain};
}

// Within one sample type, alpha is kept.
launch_status launch_ramp(const launch &launch, ramp values, bool surveyed) {
    if (has_alpha(launch.in.channels) && launch.in.type == launch.out.type)
        return with_integer_layout<AS_GRAY>(launch.in, [&](auto in) {
            using Sample = typename decltype(in)::Sample;
            return launch_curve<Sample>("ramp", launch, in, Ramp<Sample>{values, surveyed});
        });
    return with_integer_type(launch.in.type, [&](auto in) {
        return with_integer_type(launch.out.type, [&](auto out) {
            using Sample = typename decltype(out)::Sample;
            return launch_curve<Sample>("ramp", launch, in, Ramp<Sample>{values, surveyed});
        });
    });
}

} // namespace

launch_status launch_fixed_ramp(const launch *launch) {
    return launch_ramp(*launch, *static_cast<const ramp *>(launch->params), false);
}

launch_status launch_surveyed_ramp(const launch *launch) {
    return launch_ramp(*launch, {}, true);
}

launch_status launch_to_float(const launch *launch) {
    return with_integer_type(launch->in.type, [&](auto in) {
        return launch_curve<float>("to_float", *launch, in, ToFloat{launch->in.white});
    });
}

launch_status launch_from_float(const launch *launch) {
    return with_integer_type(launch->out.type, [&](auto out) {
        using Sample = typename decltype(out)::Sample;
        return launch_curve<Sample>("from_float", *launch, Pixel<float, 1>(), FromFloat<Sample>());
    });
}

launch_status launch_invert(const launch *launch) {
    return with_integer_layout<AS_GRAY>(launch->in, [&](auto in) {
        return launch_curve<typename decltype(in)::Sample>("invert", *launch, in,
                                                           Invert{launch->in.white});
    });
}

launch_status launch_spectrum(const launch *launch) {
    return with_channels<float, AS_GRAY>(launch->in.channels, [&](auto in) {
        return launch_curve<uint8_t>("spectrum", *launch, in, Spectrum());
    });
}
