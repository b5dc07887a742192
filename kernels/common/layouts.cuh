// Turns a layout known at run time into template arguments.
#pragma once

#include "kernels/common/launch.cuh"

template <typename SampleType, int Channels>
struct Pixel {
    using Sample = SampleType;
    static constexpr int CHANNELS = Channels;
    static constexpr int BYTES = Channels * sizeof(Sample);
    static constexpr bool HAS_ALPHA = Channels % 2 == 0;
};

template <typename Sample>
constexpr sample_type TYPE_OF = sizeof(Sample) == 1   ? SAMPLE_U8
                                : sizeof(Sample) == 2 ? SAMPLE_U16
                                                      : SAMPLE_F32;

// A kernel that treats all colour samples alike takes RGB as gray of three times the width.
enum RgbAs { AS_GRAY = 1, AS_RGB = 3 };

// Each of these calls `use` with the Pixel that matches.

template <typename Sample, RgbAs Rgb = AS_RGB, typename Use>
launch_status with_channels(int channels, Use use) {
    switch (channels) {
    case 1:
        return use(Pixel<Sample, 1>());
    case 2:
        return use(Pixel<Sample, 2>());
    case 3:
        return use(Pixel<Sample, Rgb>());
    default:
        return use(Pixel<Sample, 4>());
    }
}

template <RgbAs Rgb = AS_RGB, typename Use>
launch_status with_integer_layout(layout layout, Use use) {
    return layout.type == SAMPLE_U8 ? with_channels<uint8_t, Rgb>(layout.channels, use)
                                    : with_channels<uint16_t, Rgb>(layout.channels, use);
}

template <RgbAs Rgb = AS_RGB, typename Use>
launch_status with_any_layout(layout layout, Use use) {
    return layout.type == SAMPLE_F32 ? with_channels<float, Rgb>(layout.channels, use)
                                     : with_integer_layout<Rgb>(layout, use);
}

// With a Pixel of one channel.
template <typename Use>
launch_status with_integer_type(sample_type type, Use use) {
    return type == SAMPLE_U8 ? use(Pixel<uint8_t, 1>()) : use(Pixel<uint16_t, 1>());
}
