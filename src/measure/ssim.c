/* With s = a + b and d = a - b, four window sums do the work of the usual five, since
 *
 *     2 mean(a) mean(b) = (mean(s)^2 - mean(d)^2) / 2     2 cov(a, b) = (var(s) - var(d)) / 2
 *     mean(a)^2 + mean(b)^2 = (mean(s)^2 + mean(d)^2) / 2 var(a) + var(b) = (var(s) + var(d)) / 2
 *
 * For integer samples every sum is below 2^53, and so exact in a double. */
#include "measure/ssim.h"

#include <math.h>

#include "core/memory.h"
#include "core/vectorise.h"

enum {
    MARGIN = SSIM_WINDOW - 1,
    AREA = SSIM_WINDOW * SSIM_WINDOW,
    ROW_SAMPLES = (TILE_WIDTH + MARGIN) * MAX_CHANNELS,
};

/* The stabilising constants, as shares of the range. */
static const double K1 = 0.01, K2 = 0.03;

/* A float of more than this many ranges would leave its rounding errors behind in a running sum. */
static const double FURTHEST_REACH = 64;

/* Over the rows of the current windows. */
struct column_sums {
    _Alignas(CACHE_LINE) double s[ROW_SAMPLES], d[ROW_SAMPLES], ss[ROW_SAMPLES], dd[ROW_SAMPLES];
};

SPECIALISED void bring_near_one(const struct image_pair *pair, double *restrict samples,
                                int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const double moved = samples[i] * pair->scale - pair->origin * pair->scale;
        samples[i] = fabs(samples[i]) < INFINITY ? moved : 0;
    }
}

/* `sign` is 1 for a row that enters the windows, and -1 for one that leaves. */
VECTORISED static void count_row(const struct tile *tile, int64_t y, double sign,
                                 struct column_sums *restrict sums) {
    _Alignas(CACHE_LINE) double a[ROW_SAMPLES], b[ROW_SAMPLES];
    load_tile_row(tile, &tile->pair->a, y, MARGIN, a);
    load_tile_row(tile, &tile->pair->b, y, MARGIN, b);
    const int64_t count = (tile->width + MARGIN) * tile->pair->a.shape.channels;
    if (has_floats(&tile->pair->a)) {
        bring_near_one(tile->pair, a, count);
        bring_near_one(tile->pair, b, count);
    }
    for (int64_t i = 0; i < count; i++) {
        const double s = a[i] + b[i], d = a[i] - b[i];
        sums->s[i] += sign * s;
        sums->d[i] += sign * d;
        sums->ss[i] += sign * s * s;
        sums->dd[i] += sign * d * d;
    }
}

SPECIALISED double window_sum(const double *columns, int64_t channels) {
    double sum = columns[0];
    for (int x = 1; x < SSIM_WINDOW; x++)
        sum += columns[x * channels];
    return sum;
}

VECTORISED static void add_similarity(const struct column_sums *sums, int64_t width,
                                      const struct image_pair *pair, double *restrict totals) {
    const int channels = pair->a.shape.channels;
    const double range = pair->range * pair->scale;
    const double s_origin = 2.0 * AREA * (pair->origin * pair->scale);
    /* Scaled as the sums are; the variances are those of a sample, over AREA - 1. */
    const double c1 = 2.0 * AREA * AREA * (K1 * range) * (K1 * range);
    const double c2 = 2.0 * AREA * (AREA - 1) * (K2 * range) * (K2 * range);
    for (int64_t i = 0; i < width * channels; i++) {
        const double s = window_sum(sums->s + i, channels);
        const double d = window_sum(sums->d + i, channels);
        const double s_variance = AREA * window_sum(sums->ss + i, channels) - s * s;
        const double d_variance = AREA * window_sum(sums->dd + i, channels) - d * d;
        const double s_squared = (s + s_origin) * (s + s_origin);
        totals[i] += (s_squared - d * d + c1) * (s_variance - d_variance + c2) /
                     ((s_squared + d * d + c1) * (s_variance + d_variance + c2));
    }
}

double sum_similarity(const struct tile *tile, double reach) {
    const cuimg_shape shape = tile->pair->a.shape;
    struct tile corners = *tile;
    corners.width = min64(tile->width, shape.width - MARGIN - tile->left);
    corners.rows.end = min64(tile->rows.end, shape.height - MARGIN);
    if (corners.width <= 0 || row_count(corners.rows) <= 0)
        return 0;

    const bool running = !has_floats(&tile->pair->a) || reach <= FURTHEST_REACH * tile->pair->range;
    struct column_sums sums;
    _Alignas(CACHE_LINE) double totals[ROW_SAMPLES] = {0};
    for (int64_t y = corners.rows.first; y < corners.rows.end; y++) {
        if (running && y > corners.rows.first) {
            count_row(&corners, y - 1, -1, &sums);
        } else {
            sums = (struct column_sums){0};
            for (int above = 0; above < MARGIN; above++)
                count_row(&corners, y + above, 1, &sums);
        }
        count_row(&corners, y + MARGIN, 1, &sums);
        add_similarity(&sums, corners.width, tile->pair, totals);
    }
    double total = 0;
    for (int64_t i = 0; i < corners.width * shape.channels; i++)
        total += totals[i];
    return total;
}
