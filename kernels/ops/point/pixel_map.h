/* Maps from each pixel of floats to a new one. A formula here is all that a simple step needs: both
 * back ends make their loops from the list. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/point/luma.h"
#include "kernels/ops/product/product_form.h"

enum { MAP_VALUES = 3 };

/* What a formula has for making colour sample c of the result. Alpha is copied. */
struct map_input {
    const float *pixel;
    int channels, c;
    const float *values; /* the step's own */
};

SHARED_FN float map_colour(struct map_input in) {
    return in.pixel[colour_channels(in.channels) == 1 ? 0 : in.c];
}

SHARED_FN float map_alpha(struct map_input in) {
    return has_alpha(in.channels) ? in.pixel[in.channels - 1] : 1;
}

/* Written so that equal channels give exactly their own value. */
SHARED_FN float map_gray(struct map_input in) {
    const float unit = 1.F / (1 << LUMA_SHIFT), green = in.pixel[1];
    return fmaf(LUMA_RED * unit, in.pixel[0] - green,
                fmaf(LUMA_BLUE * unit, in.pixel[2] - green, green));
}

/* The values are the background. */
SHARED_FN float map_flatten(struct map_input in) {
    return fmaf(map_colour(in), map_alpha(in), in.values[in.c] * (1 - map_alpha(in)));
}

SHARED_FN float map_invert(struct map_input in) {
    return 1 - map_colour(in);
}

/* The first value becomes 0 and the second 1, unless they are equal. */
SHARED_FN float map_stretch(struct map_input in) {
    const double low = in.values[0], range = in.values[1] - low;
    return range > 0 ? (float)((map_colour(in) - low) / range) : map_colour(in);
}

SHARED_FN float map_threshold(struct map_input in) {
    return map_colour(in) > in.values[0] ? 1 : 0;
}

SHARED_FN float map_premultiply(struct map_input in) {
    return map_colour(in) * map_alpha(in);
}

SHARED_FN float map_unpremultiply(struct map_input in) {
    return map_colour(in) * alpha_reciprocal(map_alpha(in));
}

#define FOR_EACH_PIXEL_MAP(X)                                                                      \
    X(gray) X(flatten) X(invert) X(stretch) X(threshold) X(premultiply) X(unpremultiply)

#define PIXEL_MAP_NAME(name) MAP_##name,
enum pixel_map { FOR_EACH_PIXEL_MAP(PIXEL_MAP_NAME) };

struct map_params {
    enum pixel_map map;
    float values[MAP_VALUES];
    int surveyed; /* the values are then the start of the task's state */
};

SHARED_FN float map_sample(enum pixel_map map, struct map_input in, int out_channels) {
    if (in.c == colour_channels(out_channels))
        return map_alpha(in);
#define PIXEL_MAP_CASE(name)                                                                       \
    case MAP_##name:                                                                               \
        return sum_to_float(map_##name(in));
    switch (map) { FOR_EACH_PIXEL_MAP(PIXEL_MAP_CASE) }
    return 0;
}

/* The params are a struct map_params. */
C_LINKAGE launcher launch_pixel_map;
