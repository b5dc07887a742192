/* With s = a + b and d = a - b, four window sums do the work of the usual five, since
 *
 *     2 mean(a) mean(b) = (mean(s)^2 - mean(d)^2) / 2     2 cov(a, b) = (var(s) - var(d)) / 2
 *     mean(a)^2 + mean(b)^2 = (mean(s)^2 + mean(d)^2) / 2 var(a) + var(b) = (var(s) + var(d)) / 2
 *
 * For integer samples every sum is below 2^53, and so exact in a double. */
#include "measure/ssim.h"

#include "core/memory.h"
#include "core/vectorise.h"

enum {
    MARGIN = SSIM_WINDOW - 1,
    AREA = SSIM_WINDOW * SSIM_WINDOW,
    ROW_SAMPLES = (TILE_WIDTH + MARGIN) * MAX_CHANNELS,
};

/* The stabilising constants, as shares of white. */
static const double K1 = 0.01, K2 = 0.03;

/* Over the rows of the current windows. */
struct column_sums {
    _Alignas(CACHE_LINE) double s[ROW_SAMPLES], d[ROW_SAMPLES], ss[ROW_SAMPLES], dd[ROW_SAMPLES];
};

/* `sign` is 1 for a row that enters the windows, and -1 for one that leaves. */
VECTORISED static void count_row(const struct tile *tile, int64_t y, double sign,
                                 struct column_sums *restrict sums) {
    _Alignas(CACHE_LINE) double a[ROW_SAMPLES], b[ROW_SAMPLES];
    load_tile_row(tile, tile->a, y, MARGIN, a);
    load_tile_row(tile, tile->b, y, MARGIN, b);
    const int64_t count = (tile->width + MARGIN) * tile->a->shape.layout.channels;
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
                                      struct layout layout, double *restrict totals) {
    /* Scaled as the sums are; the variances are those of a sample, over AREA - 1. */
    const double c1 = 2.0 * AREA * AREA * (K1 * layout.white) * (K1 * layout.white);
    const double c2 = 2.0 * AREA * (AREA - 1) * (K2 * layout.white) * (K2 * layout.white);
    for (int64_t i = 0; i < width * layout.channels; i++) {
        const double s = window_sum(sums->s + i, layout.channels);
        const double d = window_sum(sums->d + i, layout.channels);
        const double s_variance = AREA * window_sum(sums->ss + i, layout.channels) - s * s;
        const double d_variance = AREA * window_sum(sums->dd + i, layout.channels) - d * d;
        totals[i] += (s * s - d * d + c1) * (s_variance - d_variance + c2) /
                     ((s * s + d * d + c1) * (s_variance + d_variance + c2));
    }
}

double sum_similarity(const struct tile *tile) {
    const struct shape shape = tile->a->shape;
    struct tile corners = *tile;
    corners.width = min64(tile->width, shape.width - MARGIN - tile->left);
    corners.rows.end = min64(tile->rows.end, shape.height - MARGIN);
    if (corners.width <= 0 || row_count(corners.rows) <= 0)
        return 0;

    struct column_sums sums = {0};
    _Alignas(CACHE_LINE) double totals[ROW_SAMPLES] = {0};
    for (int64_t y = corners.rows.first; y < corners.rows.first + MARGIN; y++)
        count_row(&corners, y, 1, &sums);
    for (int64_t y = corners.rows.first; y < corners.rows.end; y++) {
        count_row(&corners, y + MARGIN, 1, &sums);
        add_similarity(&sums, corners.width, shape.layout, totals);
        count_row(&corners, y, -1, &sums);
    }
    double total = 0;
    for (int64_t i = 0; i < corners.width * shape.layout.channels; i++)
        total += totals[i];
    return total;
}
