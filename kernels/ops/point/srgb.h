/* From a picture's own colours to sRGB: through tables to linear light, through a matrix to sRGB's
 * primaries, and then through sRGB's curve. */
#pragma once

#include "kernels/ops/point/levels.h"

enum {
    PRIMARY_COUNT = 3,
    GRID_SIDE = 65,
    /* A curve for floats has 2^OCTAVE_BITS equal steps in each octave. */
    OCTAVE_BITS = 9,
    LOWEST_OCTAVE = -24,
    OCTAVE_COUNT = 40,
    FLOAT_CURVE_POINTS = (OCTAVE_COUNT << OCTAVE_BITS) + 1
};

/* The tables are floats. They are either a curve for each colour channel, which for integers has a
 * point for each count, or a cube of GRID_SIDE, with blue the fastest, of the light of the three
 * primaries. Light is not clipped in them, so the cube has no crease at the edge of sRGB's gamut.
 */
struct colour_map {
    int32_t curve_points;   /* 0 for a cube */
    float white, per_count; /* a sample's, and the steps of the cube in one count */
    float matrix[PRIMARY_COUNT]
                [PRIMARY_COUNT + 1]; /* each row ends in an offset; unused for gray */
};

/* Its params are a struct colour_map. It keeps alpha. */
C_LINKAGE launcher launch_srgb;

/* The sample at that point of a curve for floats. */
SHARED_FN float float_curve_point(int32_t index) {
    return float_of_bits((uint32_t)(((FLT_MAX_EXP - 1 + LOWEST_OCTAVE) << OCTAVE_BITS) + index)
                         << (MANTISSA_BITS - OCTAVE_BITS));
}

/* It runs straight to 0 before the first point and on after the last, and is mirrored below 0. */
SHARED_FN float light_of_float(const float *curve, float x) {
    const float size = fabsf(x), first = float_curve_point(0);
    if (!(size >= first))
        return curve[0] * (x / first);
    const uint32_t step =
        (bits_of_float(size) - bits_of_float(first)) >> (MANTISSA_BITS - OCTAVE_BITS);
    const int32_t i = step < FLOAT_CURVE_POINTS - 2 ? (int32_t)step : FLOAT_CURVE_POINTS - 2;
    const float from = float_curve_point(i),
                share = (size - from) / (float_curve_point(i + 1) - from);
    const float light = fmaf(share, curve[i + 1] - curve[i], curve[i]);
    return x < 0 ? -light : light;
}

SHARED_FN float light_of_count(const float *curve, int32_t points, int32_t count) {
    return curve[count < points ? count : points - 1];
}

/* Tetrahedral interpolation: from a cell's first corner to its last, along the axis first on which
 * the place is farthest into the cell. Samples beyond the cube are taken at its face. */
SHARED_FN void light_in_cube(float light[PRIMARY_COUNT], const float *cube, float per_count,
                             const float samples[PRIMARY_COUNT]) {
    float shares[PRIMARY_COUNT];
    int32_t strides[PRIMARY_COUNT] = {PRIMARY_COUNT * GRID_SIDE * GRID_SIDE,
                                      PRIMARY_COUNT * GRID_SIDE, PRIMARY_COUNT};
    UNROLLED
    for (int c = 0; c < PRIMARY_COUNT; c++) {
        const float scaled = samples[c] > 0 ? samples[c] * per_count : 0;
        const float place = scaled < GRID_SIDE - 1 ? scaled : GRID_SIDE - 1;
        const int32_t cell = place < GRID_SIDE - 2 ? (int32_t)place : GRID_SIDE - 2;
        shares[c] = place - (float)cell;
        cube += (ptrdiff_t)cell * strides[c];
    }
    UNROLLED
    for (int pair = 0; pair < PRIMARY_COUNT; pair++) {
        const int i = pair % 2;
        const bool swaps = shares[i] < shares[i + 1];
        const float share = shares[i];
        const int32_t stride = strides[i];
        shares[i] = swaps ? shares[i + 1] : share;
        strides[i] = swaps ? strides[i + 1] : stride;
        shares[i + 1] = swaps ? share : shares[i + 1];
        strides[i + 1] = swaps ? stride : strides[i + 1];
    }
    UNROLLED
    for (int c = 0; c < PRIMARY_COUNT; c++) {
        const float *corner = cube + c;
        light[c] = *corner;
        UNROLLED
        for (int axis = 0; axis < PRIMARY_COUNT; corner += strides[axis++])
            light[c] = fmaf(shares[axis], corner[strides[axis]] - *corner, light[c]);
    }
}

SHARED_FN float mix_primaries(const float row[PRIMARY_COUNT + 1], float red, float green,
                              float blue) {
    return fmaf(row[0], red, fmaf(row[1], green, fmaf(row[2], blue, row[PRIMARY_COUNT])));
}

/* Unclamped. The straight part of the curve goes on below 0, as in Little CMS. */
SHARED_FN float encode_srgb(float light, float white) {
    const float curved = fmaf(1.055F, power_of_2(binary_logarithm(light) * (1 / 2.4F)), -0.055F);
    return (light > 0.0031308F && light <= FLT_MAX ? curved : 12.92F * light) * white;
}
