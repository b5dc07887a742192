/* Sauvola's rule, and the sliding sums that make its cost independent of the window. */
#pragma once

#include <math.h>

#include "kernels/common/border.h"
#include "kernels/common/launch.h"

struct sauvola_params {
    int64_t radius;
    double area;         /* n, the pixels of a window */
    double mean_share;   /* 1 - k */
    double spread_share; /* c |c|, where c = k / (R n) */
};

/* With S and Q the window's sums of samples and of squares, n times x > m (1 + k (s/R - 1)) is
 * n x - (1 - k) S > c S sqrt(n Q - S^2). Squaring both sides, signs kept, spares the root. */
SHARED_FN uint8_t sauvola_pixel(const struct sauvola_params *params, double sample, double sum,
                                double squares) {
    const double excess = params->area * sample - params->mean_share * sum;
    const double spread = params->area * squares - sum * sum;
    const double bar = params->spread_share * (sum * sum) * (spread > 0 ? spread : 0);
    return excess * fabs(excess) > bar ? UINT8_MAX : 0;
}

/* A window that slides along a mirrored side. The mirror images repeat, so a window wider than the
 * side is some whole laps of them, which never change, around a narrower one. */
struct slide {
    int64_t length; /* of the side */
    int64_t radius; /* of the narrower window */
    int64_t laps, lap_length;
};

SHARED_FN struct slide make_slide(int64_t length, int64_t radius) {
    const int64_t period = max64(2 * (length - 1), 1);
    if (radius < period) {
        const struct slide narrow = {length, radius, 0, 0};
        return narrow;
    }
    const struct slide wide = {length, radius % period, 2 * (radius / period), period};
    return wide;
}

/* A window's sum has this many terms, each a coordinate that counts some number of times. */
SHARED_FN int64_t slide_terms(const struct slide *slide) {
    return slide->lap_length + 2 * slide->radius + 1;
}

SHARED_FN int64_t slide_term_place(const struct slide *slide, int64_t centre, int64_t term) {
    const int64_t past_lap = term - slide->lap_length;
    return border_index(past_lap < 0 ? term : centre - slide->radius + past_lap, slide->length,
                        BORDER_MIRROR);
}

SHARED_FN uint32_t slide_term_times(const struct slide *slide, int64_t term) {
    return term < slide->lap_length ? (uint32_t)slide->laps : 1;
}

/* What the window gains and loses as it moves from centre - 1 to centre. */
SHARED_FN int64_t slide_entering(const struct slide *slide, int64_t centre) {
    return border_index(centre + slide->radius, slide->length, BORDER_MIRROR);
}

SHARED_FN int64_t slide_leaving(const struct slide *slide, int64_t centre) {
    return border_index(centre - slide->radius - 1, slide->length, BORDER_MIRROR);
}

/* The image between the passes has this many 32-bit words a pixel, from 8 bits and from 16. */
enum { SAUVOLA_NARROW_WORDS = 2, SAUVOLA_WIDE_WORDS = 3 };

/* From gray to the sums over each pixel's column of the window. */
C_LINKAGE launcher launch_sauvola_columns;
/* From those sums to black and white. */
C_LINKAGE launcher launch_sauvola_rows;
