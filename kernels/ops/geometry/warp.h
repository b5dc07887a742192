/* Resamples a picture through an affine or perspective map. Positions are worked out in float64,
 * which 16-bit samples need to stay within 1, and everything after that in float32. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/geometry/surround.h"
#include "kernels/ops/point/depth.h"
#include "kernels/ops/product/product_form.h"

/* Each is its number of taps along an axis. */
enum warp_filter { WARP_NEAREST = 1, WARP_BILINEAR = 2, WARP_BICUBIC = 4 };

enum { MAX_WARP_TAPS = WARP_BICUBIC, MAX_WARP_SIDE = 1 << 30 };

struct warp_params {
    struct surround around;
    enum warp_filter filter;
};

/* Takes (x, y, 1) to (w x', w y', w). */
struct homography {
    double m[3][3];
};

/* Its params are a struct warp_params, and its tables the homography from output to input. */
C_LINKAGE launcher launch_warp;

SHARED_FN bool is_affine(const struct homography *map) {
    return map->m[2][0] == 0 && map->m[2][1] == 0 && map->m[2][2] == 1;
}

SHARED_FN double homogeneous(const struct homography *map, int row, double x, double y) {
    return fma(map->m[row][0], x, fma(map->m[row][1], y, map->m[row][2]));
}

struct position {
    double x, y;
};

SHARED_FN struct position map_position(const struct homography *map, bool affine, double x,
                                       double y) {
    struct position to = {homogeneous(map, 0, x, y), homogeneous(map, 1, x, y)};
    if (!affine) {
        const double scale = 1 / homogeneous(map, 2, x, y);
        to.x *= scale;
        to.y *= scale;
    }
    return to;
}

/* Brings a coordinate from far outside any picture, or a NaN, to where taps_at() can take it. */
SHARED_FN double within_reach(double coordinate) {
    const double far = 1.5 * MAX_WARP_SIDE, above = coordinate > -far ? coordinate : -far;
    return above < far ? above : far;
}

/* Along one axis: the first tap, and how far the position is from one pixel to the next. */
struct taps {
    int32_t first;
    float fraction;
};

/* The addition leaves the coordinate in the mantissa as a fixed-point number, which spares the slow
 * conversions. It also rounds off the errors that would move a whole number to the pixel before. */
SHARED_FN struct taps taps_at(double coordinate, int count) {
    enum { FRACTION_BITS = 20, BIAS = INT32_MAX };
    const float unit = 1 << (23 - FRACTION_BITS); /* a float whose last bit is the fraction's */
    const double fixed = coordinate + (0x1p32 + (double)BIAS + 1 - 0.5 * count);
    uint64_t bits;
    memcpy(&bits, &fixed, sizeof bits);
    const uint32_t fraction = (uint32_t)bits & ((1U << FRACTION_BITS) - 1);
    const struct taps taps = {(int32_t)((uint32_t)(bits >> FRACTION_BITS) - BIAS),
                              float_of_bits(bits_of_float(unit) | fraction) - unit};
    return taps;
}

/* Right and bottom lie just outside. */
struct warp_box {
    int32_t left, top, right, bottom;
};

/* 1 or -1 for a point of the output on either side of the horizon. 0 for one so close to it that
 * rounding could move its position by a thousandth of a pixel. */
SHARED_FN int side_of_horizon(const struct homography *map, double x, double y) {
    double doubt = 0;
    for (int row = 0; row < 3; row++) {
        const double *m = map->m[row];
        doubt += (fabs(m[0]) * x + fabs(m[1]) * y + fabs(m[2])) * (row < 2 ? 0x1p-30 : 0x1p-10);
    }
    const double w = homogeneous(map, 2, x, y);
    return (w > doubt) - (w < -doubt);
}

/* The taps of one corner, 0 to 3, of an area of the output, with a pixel to spare for rounding. If
 * all four are on one side of the horizon, their boxes span the taps of all of the area. */
SHARED_FN struct warp_box corner_box(const struct homography *map, struct warp_box area, int corner,
                                     int count, int *side) {
    const double x = corner & 1 ? area.right - 1 : area.left;
    const double y = corner & 2 ? area.bottom - 1 : area.top;
    const struct position from = map_position(map, is_affine(map), x, y);
    const int32_t left = taps_at(within_reach(from.x), count).first;
    const int32_t top = taps_at(within_reach(from.y), count).first;
    const struct warp_box box = {left - 1, top - 1, left + count + 1, top + count + 1};
    *side = is_affine(map) ? 1 : side_of_horizon(map, x, y);
    return box;
}

SHARED_FN struct warp_box spanning(struct warp_box a, struct warp_box b) {
    const struct warp_box both = {a.left < b.left ? a.left : b.left, a.top < b.top ? a.top : b.top,
                                  a.right > b.right ? a.right : b.right,
                                  a.bottom > b.bottom ? a.bottom : b.bottom};
    return both;
}

SHARED_FN bool box_misses(struct warp_box box, const struct view *in) {
    return box.right <= 0 || box.left >= in->width || box.bottom <= 0 || box.top >= in->height;
}

/* Whether none of `count` taps from `first` on lies on a side of n pixels. Where there is a fill,
 * such a pixel is exactly that. */
SHARED_FN bool taps_miss(int32_t first, int count, int32_t n) {
    return (uint32_t)first + (uint32_t)(count - 1) >= (uint32_t)(n + count - 1);
}

/* Keys's cubic with a = -0.75, as OpenCV has it, at a distance d of up to 1, and at 1 + d. */
SHARED_FN float cubic_near(float d) {
    return fmaf(fmaf(1.25F, d, -2.25F) * d, d, 1);
}

SHARED_FN float cubic_far(float d) {
    return -0.75F * d * (1 - d) * (1 - d);
}

SHARED_FN float tap_weight(int tap, int count, float fraction) {
    const float distance =
        tap < count / 2 ? fraction : 1 - fraction; /* of the nearer tap on its side */
    if (count == WARP_BILINEAR)
        return tap == 0 ? 1 - fraction : fraction;
    return tap == 1 || tap == 2 ? cubic_near(distance) : cubic_far(distance);
}

/* Bilinear weights are not negative, so their results need no clamping. */
SHARED_FN uint32_t round_interpolated(float value, int count, float white) {
    const float raised = value + 0.5F;
    return count == WARP_BILINEAR ? (uint32_t)(int32_t)raised : round_to_sample(value, white);
}

/* Of a square of values, row after row, each times its alpha unless that is NULL. */
SHARED_FN float interpolate(const float *values, const float *alphas, int count, float fraction_x,
                            float fraction_y) {
    float sum = 0;
    UNROLLED
    for (int row = 0; row < count; row++) {
        float across = 0;
        UNROLLED
        for (int column = 0; column < count; column++) {
            const int i = row * count + column;
            const float plain = tap_weight(column, count, fraction_x);
            const float weight = alphas ? plain * alphas[i] : plain;
            across = column == 0 ? weight * values[i] : fmaf(weight, values[i], across);
        }
        const float weight = tap_weight(row, count, fraction_y);
        sum = row == 0 ? weight * across : fmaf(weight, across, sum);
    }
    return sum;
}
