#include "measure/difference.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"

/* What one row of a tile comes to in each of its columns. */
struct row_difference {
    double largest[TILE_WIDTH], sum[TILE_WIDTH], sum_of_squares[TILE_WIDTH];
    double excess[TILE_WIDTH]; /* the most by which a sample passes its tolerance, or 0 */
};

struct row_samples {
    _Alignas(CACHE_LINE) double a[TILE_SAMPLES], b[TILE_SAMPLES];
};

/* Leaves only differences that are numbers, since a NaN would lose every comparison and so pass for
 * none. Returns whether any is infinite for that reason. */
VECTORISED static bool settle_non_finite(struct row_samples *row, int64_t count) {
    int64_t unmatched = 0;
    for (int64_t i = 0; i < count; i++) {
        const double a = row->a[i], b = row->b[i];
        const bool finite = (fabs(a) < INFINITY) & (fabs(b) < INFINITY);
        const bool alike = (a == b) | (isunordered(a, a) & isunordered(b, b));
        const double stand_in = alike ? 0 : INFINITY;
        row->a[i] = finite ? a : stand_in;
        row->b[i] = finite ? b : 0;
        unmatched += !finite & !alike;
    }
    return unmatched > 0;
}

SPECIALISED void subtract_pixels(const struct tile *tile, const struct row_samples *samples,
                                 int channels, struct row_difference *restrict row) {
    const double scale = tile->pair->scale, atol = tile->pair->atol, rtol = tile->pair->rtol;
    for (int64_t x = 0; x < tile->width; x++) {
        double largest = 0, sum = 0, sum_of_squares = 0, excess = 0;
        for (int c = 0; c < channels; c++) {
            const double b = samples->b[x * channels + c];
            const double difference = fabs(samples->a[x * channels + c] - b);
            const double beyond = difference - (atol + rtol * fabs(b));
            largest = difference > largest ? difference : largest;
            excess = beyond > excess ? beyond : excess;
            sum += difference;
            sum_of_squares += (difference * scale) * (difference * scale);
        }
        row->largest[x] = largest;
        row->sum[x] = sum;
        row->sum_of_squares[x] = sum_of_squares;
        row->excess[x] = excess;
    }
}

/* Returns whether the row has a NaN or an infinity that the other side lacks. */
VECTORISED static bool subtract_row(const struct tile *tile, int64_t y, struct row_samples *samples,
                                    struct row_difference *restrict row) {
    load_tile_row(tile, &tile->pair->a, y, 0, samples->a);
    load_tile_row(tile, &tile->pair->b, y, 0, samples->b);
    const int channels = tile->pair->a.shape.channels;
    const bool unmatched =
        has_floats(&tile->pair->a) && settle_non_finite(samples, tile->width * channels);
    if (channels == 1)
        subtract_pixels(tile, samples, 1, row);
    else if (channels == 2)
        subtract_pixels(tile, samples, 2, row);
    else if (channels == 3)
        subtract_pixels(tile, samples, 3, row);
    else
        subtract_pixels(tile, samples, 4, row);
    return unmatched;
}

/* Sums run down the columns, which vectorises without changing the order of any addition. Returns
 * how many pixels differ by more than any before. */
VECTORISED static int64_t add_row(const struct row_difference *row, int64_t width,
                                  struct row_difference *restrict columns,
                                  struct tile_difference *restrict result) {
    int64_t worse = 0, nonzero = 0, beyond = 0;
    for (int64_t x = 0; x < width; x++) {
        columns->sum[x] += row->sum[x];
        columns->sum_of_squares[x] += row->sum_of_squares[x];
        nonzero += row->largest[x] > 0;
        beyond += row->excess[x] > 0;
        worse += row->largest[x] > result->max;
    }
    result->differing_pixels += nonzero;
    result->pixels_beyond += beyond;
    return worse;
}

static void count_non_finite(const struct tile *tile, int64_t y, const struct row_samples *settled,
                             struct tile_difference *result) {
    const int channels = tile->pair->a.shape.channels;
    for (int64_t i = 0; i < tile->width * channels; i++)
        if (isinf(settled->a[i]) && result->non_finite++ == 0) {
            result->non_finite_x = tile->left + i / channels;
            result->non_finite_y = y;
        }
}

struct tile_difference measure_difference(const struct tile *tile) {
    struct tile_difference result = {0};
    struct row_samples samples;
    _Alignas(CACHE_LINE) struct row_difference row, columns = {0};
    for (int64_t y = tile->rows.first; y < tile->rows.end; y++) {
        if (tile_row_is_equal(tile, y))
            continue;
        if (subtract_row(tile, y, &samples, &row))
            count_non_finite(tile, y, &samples, &result);
        if (!add_row(&row, tile->width, &columns, &result))
            continue;
        result.worst_y = y;
        for (int64_t x = 0; x < tile->width; x++)
            if (row.largest[x] > result.max) {
                result.max = row.largest[x];
                result.worst_x = tile->left + x;
            }
    }
    for (int64_t x = 0; x < tile->width; x++) {
        result.sum += columns.sum[x];
        result.sum_of_squares += columns.sum_of_squares[x];
    }
    return result;
}

static inline uint8_t intensity(double share) {
    return (uint8_t)(int)(UINT8_MAX * (share < 0 ? 0 : share < 1 ? share : 1) + 0.5);
}

/* Blue, red, yellow and white in three equal stretches, so that the least difference shows. */
VECTORISED static void colour_row(const double *differences, int64_t width, double max,
                                  uint8_t *restrict rgb) {
    for (int64_t x = 0; x < width; x++) {
        const double heat = differences[x] < max ? 3 * differences[x] / max : 3;
        const double shown = differences[x] > 0;
        rgb[3 * x] = intensity(shown * heat);
        rgb[3 * x + 1] = intensity(shown * (heat - 1));
        rgb[3 * x + 2] = intensity(shown * (heat < 1 ? 1 - heat : heat - 2));
    }
}

void paint_heat(const struct tile *tile, double max, const cuimg_image *map) {
    struct row_samples samples;
    _Alignas(CACHE_LINE) struct row_difference row;
    for (int64_t y = tile->rows.first; y < tile->rows.end; y++) {
        uint8_t *rgb = pixel_at(map, tile->left, y);
        if (tile_row_is_equal(tile, y)) {
            memset(rgb, 0, 3 * (size_t)tile->width);
        } else {
            subtract_row(tile, y, &samples, &row);
            colour_row(row.largest, tile->width, max, rgb);
        }
    }
}
