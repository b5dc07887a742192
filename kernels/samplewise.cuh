// For kernels that treat all colour samples alike, to which RGB is gray of three times the width.
#pragma once

#include "kernels/layouts.cuh"

// Each of these calls `use` with a Pixel of one channel, unless the layout has alpha.
template <typename Sample, typename Use>
launch_status with_samples(int channels, Use use) {
    return !has_alpha(channels) ? use(Pixel<Sample, 1>())
           : channels == 2      ? use(Pixel<Sample, 2>())
                                : use(Pixel<Sample, 4>());
}

template <typename Use>
launch_status with_integer_samples(layout layout, Use use) {
    return layout.type == SAMPLE_U8 ? with_samples<uint8_t>(layout.channels, use)
                                    : with_samples<uint16_t>(layout.channels, use);
}

template <typename Use>
launch_status with_any_samples(layout layout, Use use) {
    return layout.type == SAMPLE_F32 ? with_samples<float>(layout.channels, use)
                                     : with_integer_samples(layout, use);
}

// Calls `use` with a Pixel of one channel.
template <typename Use>
launch_status with_integer_type(sample_type type, Use use) {
    return type == SAMPLE_U8 ? use(Pixel<uint8_t, 1>()) : use(Pixel<uint16_t, 1>());
}

template <typename Sample>
constexpr sample_type TYPE_OF = sizeof(Sample) == 1   ? SAMPLE_U8
                                : sizeof(Sample) == 2 ? SAMPLE_U16
                                                      : SAMPLE_F32;
