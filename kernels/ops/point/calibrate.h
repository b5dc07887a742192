/* Subtracts a dark frame, or divides by a flat field: a second image of the picture's size. */
#pragma once

#include <math.h>

#include "kernels/common/launch.h"

enum calibration { SUBTRACT_FRAME, DIVIDE_BY_FRAME };

struct calibrate_params {
    enum calibration calibration;
    float factor; /* from the frame's counts to the picture's, or the frame's mean */
    int32_t frame_channels;
    enum sample_type frame_type;
};

/* Its params are a struct calibrate_params, and its tables the frame's rows. It keeps alpha. */
C_LINKAGE launcher launch_calibrate;

SHARED_FN int64_t frame_pitch(int64_t width, int channels, enum sample_type type) {
    return round_up(width * channels * sample_bytes(type), 16);
}

/* The frame's channel that serves one of the picture's. Gray serves them all. */
SHARED_FN int frame_channel(int channel, int frame_channels) {
    return channel < colour_channels(frame_channels) ? channel : 0;
}

/* Unclamped. */
SHARED_FN float calibrated(enum calibration calibration, float x, float frame, float factor) {
    if (calibration == SUBTRACT_FRAME)
        return fmaf(-frame, factor, x);
    const float scaled = x * (factor / (frame != 0 ? frame : 1));
    return frame != 0 ? scaled : 0;
}

/* Whether integers give the same result, without the conversions. */
SHARED_FN bool subtracts_counts(struct calibrate_params params, enum sample_type type) {
    return params.calibration == SUBTRACT_FRAME && params.factor == 1 &&
           params.frame_type == type && type != SAMPLE_F32;
}
