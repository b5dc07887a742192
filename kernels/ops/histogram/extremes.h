/* The survey that finds only the smallest and the largest colour sample. Of integers it takes the
 * visible pixels. Of floats it takes all, by their magnitude_bits. */
#pragma once

#include "kernels/ops/point/ramp.h"
#include "kernels/ops/point/spectrum.h"

struct extremes {
    union {
        struct ramp ramp;    /* concluded from integers */
        float spectrum_gain; /* from floats */
    };
    /* A state starts as zeros, so both of these are kept as maxima. */
    uint32_t largest, smallest_inverted;
};

SHARED_FN void conclude_extremes(struct extremes *extremes, struct layout layout) {
    if (layout.type == SAMPLE_F32)
        extremes->spectrum_gain = spectrum_gain(extremes->largest);
    else
        extremes->ramp =
            normalising_ramp(~extremes->smallest_inverted, extremes->largest, layout.white);
}

C_LINKAGE launcher launch_extremes_survey;
