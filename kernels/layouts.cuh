// Turns a layout known at run time into template arguments.
#pragma once

#include "kernels/launch.cuh"

template <typename SampleType, int Channels>
struct Pixel {
    using Sample = SampleType;
    static constexpr int CHANNELS = Channels;
    static constexpr int BYTES = Channels * sizeof(Sample);
    static constexpr bool HAS_ALPHA = Channels % 2 == 0;
};

// Each of these calls `use` with the Pixel that matches.
template <typename Sample, typename Use>
launch_status with_channels(int channels, Use use) {
    switch (channels) {
    case 1:
        return use(Pixel<Sample, 1>());
    case 2:
        return use(Pixel<Sample, 2>());
    case 3:
        return use(Pixel<Sample, 3>());
    default:
        return use(Pixel<Sample, 4>());
    }
}

template <typename Use>
launch_status with_integer_layout(layout layout, Use use) {
    return layout.type == SAMPLE_U8 ? with_channels<uint8_t>(layout.channels, use)
                                    : with_channels<uint16_t>(layout.channels, use);
}

template <typename Use>
launch_status with_any_layout(layout layout, Use use) {
    return layout.type == SAMPLE_F32 ? with_channels<float>(layout.channels, use)
                                     : with_integer_layout(layout, use);
}
