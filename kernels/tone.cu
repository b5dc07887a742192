#include "kernels/tone.h"

#include "kernels/pointwise.cuh"
#include "kernels/samplewise.cuh"
#include "kernels/shared/extremes.h"

namespace {

// The Map that puts each colour sample through a Curve, and keeps alpha.
template <typename InPixel, typename OutSample, typename Curve>
struct Tone {
    using In = InPixel;
    using Out = Pixel<OutSample, In::CHANNELS>;

    Curve curve;

    DEVICE_FN void operator()(const task &task, const typename In::Sample (&in)[In::CHANNELS],
                              OutSample (&out)[In::CHANNELS]) const {
#pragma unroll
        for (int c = 0; c < colour_channels(In::CHANNELS); c++)
            out[c] = static_cast<OutSample>(curve(task, in[c]));
        if constexpr (In::HAS_ALPHA && std::is_same_v<typename In::Sample, float>)
            out[In::CHANNELS - 1] =
                static_cast<OutSample>(float_to_sample(in[In::CHANNELS - 1], TYPE_OF<OutSample>));
        else if constexpr (In::HAS_ALPHA)
            out[In::CHANNELS - 1] = in[In::CHANNELS - 1];
    }
};

template <typename OutSample, typename In, typename Curve>
launch_status launch_curve(const char *name, const launch &launch, In, Curve curve) {
    return launch_pointwise(name, launch, Tone<In, OutSample, Curve>{curve});
}

struct Ramp {
    bool surveyed;
    ramp fixed;

    DEVICE_FN uint32_t operator()(const task &task, uint32_t x) const {
        return apply_ramp(x, surveyed ? *static_cast<const ramp *>(task.state) : fixed);
    }
};

struct ToFloat {
    uint32_t white;

    DEVICE_FN float operator()(const task &, uint32_t x) const {
        return sample_to_float(x, white);
    }
};

template <typename Sample>
struct FromFloat {
    DEVICE_FN uint32_t operator()(const task &, float x) const {
        return float_to_sample(x, TYPE_OF<Sample>);
    }
};

struct Invert {
    uint32_t white;

    DEVICE_FN uint32_t operator()(const task &, uint32_t x) const {
        return white - x;
    }
};

struct Spectrum {
    DEVICE_FN uint32_t operator()(const task &task, float x) const {
        return spectrum_sample(x, static_cast<const extremes *>(task.state)->spectrum_gain);
    }
};

launch_status launch_ramp_on_all_channels(const launch &launch, const Ramp &curve) {
    return with_integer_type(launch.in.type, [&](auto in) {
        return with_integer_type(launch.out.type, [&](auto out) {
            return launch_curve<typename decltype(out)::Sample>("ramp", launch, in, curve);
        });
    });
}

} // namespace

launch_status launch_fixed_ramp(const launch *launch) {
    return launch_ramp_on_all_channels(*launch,
                                       {false, *static_cast<const ramp *>(launch->params)});
}

launch_status launch_surveyed_ramp(const launch *launch) {
    const Ramp curve = {true, {}};
    if (!has_alpha(launch->in.channels))
        return launch_ramp_on_all_channels(*launch, curve);
    return with_integer_samples(launch->in, [&](auto in) {
        return launch_curve<typename decltype(in)::Sample>("ramp", *launch, in, curve);
    });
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
    return with_integer_samples(launch->in, [&](auto in) {
        return launch_curve<typename decltype(in)::Sample>("invert", *launch, in,
                                                           Invert{launch->in.white});
    });
}

launch_status launch_spectrum(const launch *launch) {
    return with_samples<float>(launch->in.channels, [&](auto in) {
        return launch_curve<uint8_t>("spectrum", *launch, in, Spectrum());
    });
}
