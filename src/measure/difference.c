#include "measure/difference.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"

enum { TILE_SAMPLES = TILE_WIDTH * MAX_CHANNELS };

/* What one row of a tile comes to in each of its columns. */
struct row_difference {
    double largest[TILE_WIDTH], sum[TILE_WIDTH], sum_of_squares[TILE_WIDTH];
};

SPECIALISED void subtract_pixels(const double *a, const double *b, int64_t width, int channels,
                                 struct row_difference *restrict row) {
    for (int64_t x = 0; x < width; x++) {
        double largest = 0, sum = 0, sum_of_squares = 0;
        for (int c = 0; c < channels; c++) {
            const double distance = fabs(a[x * channels + c] - b[x * channels + c]);
            /* A NaN would lose every comparison, and so pass for no difference. */
            const double difference = distance < INFINITY ? distance : INFINITY;
            largest = difference > largest ? difference : largest;
            sum += difference;
            sum_of_squares += difference * difference;
        }
        row->largest[x] = largest;
        row->sum[x] = sum;
        row->sum_of_squares[x] = sum_of_squares;
    }
}

VECTORISED static void subtract_row(const struct tile *tile, int64_t y,
                                    struct row_difference *restrict row) {
    _Alignas(CACHE_LINE) double a[TILE_SAMPLES], b[TILE_SAMPLES];
    load_tile_row(tile, tile->a, y, 0, a);
    load_tile_row(tile, tile->b, y, 0, b);
    const int channels = tile->a->shape.layout.channels;
    if (channels == 1)
        subtract_pixels(a, b, tile->width, 1, row);
    else if (channels == 2)
        subtract_pixels(a, b, tile->width, 2, row);
    else if (channels == 3)
        subtract_pixels(a, b, tile->width, 3, row);
    else
        subtract_pixels(a, b, tile->width, 4, row);
}

/* Sums run down the columns, which vectorises without changing the order of any addition. Returns
 * how many pixels differ by more than `worst`. */
VECTORISED static int64_t add_row(const struct row_difference *row, int64_t width, double worst,
                                  struct row_difference *restrict columns, int64_t *differing) {
    int64_t worse = 0, nonzero = 0;
    for (int64_t x = 0; x < width; x++) {
        columns->sum[x] += row->sum[x];
        columns->sum_of_squares[x] += row->sum_of_squares[x];
        nonzero += row->largest[x] > 0;
        worse += row->largest[x] > worst;
    }
    *differing += nonzero;
    return worse;
}

struct tile_difference measure_difference(const struct tile *tile) {
    struct tile_difference result = {0};
    _Alignas(CACHE_LINE) struct row_difference row, columns = {0};
    for (int64_t y = tile->rows.first; y < tile->rows.end; y++) {
        if (tile_row_is_equal(tile, y))
            continue;
        subtract_row(tile, y, &row);
        if (!add_row(&row, tile->width, result.max, &columns, &result.differing_pixels))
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

void paint_heat(const struct tile *tile, double max, const struct view *map) {
    _Alignas(CACHE_LINE) struct row_difference row;
    for (int64_t y = tile->rows.first; y < tile->rows.end; y++) {
        uint8_t *rgb = view_row(map, y) + 3 * tile->left;
        if (tile_row_is_equal(tile, y)) {
            memset(rgb, 0, 3 * (size_t)tile->width);
        } else {
            subtract_row(tile, y, &row);
            colour_row(row.largest, tile->width, max, rgb);
        }
    }
}
