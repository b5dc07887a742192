/* The taps and weights of a resize along one axis, in the order of operations that gives Pillow's.
 * They use no maths library, so every host and device gets the same bits. */
#pragma once

#include <math.h>

#include "kernels/ops/product/banded.h"

enum resize_filter { RESIZE_LANCZOS, RESIZE_BICUBIC, RESIZE_BILINEAR, RESIZE_BOX, RESIZE_NEAREST };

struct sampling {
    enum resize_filter filter;
    int64_t inputs;
    int64_t skipped, outputs; /* a crop leaves out the outputs before and after these */
    double step;              /* inputs per output */
    double support;           /* in inputs, on either side of an output's centre */
    double squeeze;           /* from inputs to the filter's own units: a shrink widens it */
};

/* sinc(x) sinc(x / 3). With a = pi x / 3, sin 3a is (3 - 4 sin^2 a) sin a, so one Taylor series of
 * sin(a) / a serves both. The first term that it leaves out is under 1e-17. */
SHARED_FN double lanczos(double x) {
    enum { TERMS = 13 };
    const double a = x * (M_PI / 3), a2 = a * a;
    double sinc = 1;
    UNROLLED
    for (int k = TERMS; k > 0; k--)
        sinc = 1 - a2 * (1.0 / (2 * k * (2 * k + 1))) * sinc;
    const double sinc2 = sinc * sinc, weight = sinc2 * (1 - a2 * (4.0 / 3) * sinc2);
    return fabs(x) < 3 ? weight : 0;
}

/* Keys' cubic. */
SHARED_FN double cubic(double x) {
    const double a = -0.5, d = fabs(x);
    const double near = ((a + 2) * d - (a + 3)) * d * d + 1, far = (((d - 5) * d + 8) * d - 4) * a;
    return d < 1 ? near : d < 2 ? far : 0;
}

SHARED_FN double filter_weight(enum resize_filter filter, double x) {
    switch (filter) {
    case RESIZE_LANCZOS:
        return lanczos(x);
    case RESIZE_BICUBIC:
        return cubic(x);
    case RESIZE_BILINEAR:
        return fabs(x) < 1 ? 1 - fabs(x) : 0;
    default:
        return x > -0.5 && x <= 0.5 ? 1 : 0;
    }
}

SHARED_FN double centre_of(const struct sampling *sampling, int64_t output) {
    return ((double)(sampling->skipped + output) + 0.5) * sampling->step;
}

SHARED_FN struct band taps_of(const struct sampling *sampling, int64_t output) {
    const double centre = centre_of(sampling, output);
    const int64_t first = max64((int64_t)floor(centre - sampling->support + 0.5), 0);
    const int64_t end = min64((int64_t)floor(centre + sampling->support + 0.5), sampling->inputs);
    const struct band band = {(int32_t)first, (int32_t)(end - first), 0};
    return band;
}

/* Weights are made a vector at a time, and are still to be divided by their band's total. */
enum { WEIGHT_RUN = 8 };

SHARED_FN void weigh_run_by(enum resize_filter filter, double first, double centre, double squeeze,
                            double weights[WEIGHT_RUN]) {
    for (int i = 0; i < WEIGHT_RUN; i++)
        weights[i] = filter_weight(filter, (first + i - centre + 0.5) * squeeze);
}

/* Of the inputs from `first` on. */
SHARED_FN void weigh_run(const struct sampling *sampling, int64_t output, int64_t first,
                         double weights[WEIGHT_RUN]) {
    const double centre = centre_of(sampling, output), squeeze = sampling->squeeze;
    if (sampling->filter == RESIZE_LANCZOS)
        weigh_run_by(RESIZE_LANCZOS, (double)first, centre, squeeze, weights);
    else if (sampling->filter == RESIZE_BICUBIC)
        weigh_run_by(RESIZE_BICUBIC, (double)first, centre, squeeze, weights);
    else if (sampling->filter == RESIZE_BILINEAR)
        weigh_run_by(RESIZE_BILINEAR, (double)first, centre, squeeze, weights);
    else
        weigh_run_by(RESIZE_BOX, (double)first, centre, squeeze, weights);
}

SHARED_FN double normalised_weight(double weight, double total) {
    return weight / (total != 0 ? total : 1);
}
