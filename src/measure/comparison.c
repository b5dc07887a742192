/* Shares a comparison out in tiles. They depend on the shape alone and are added up in order, so
 * the number of threads never changes a digit. */
#include "measure/comparison.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/interruptible_loop.h"
#include "core/memory.h"
#include "measure/difference.h"
#include "measure/ssim.h"

/* Enough rows that the margin of the similarity's windows costs little. */
enum { TILE_PIXELS = TILE_WIDTH * 128 };

struct comparison {
    struct image_pair pair;
    cuimg_image heat_map;
    struct pool *pool;
    int64_t tile_height, tiles_across, tile_count;
    struct tile_result {
        struct extent extent;
        struct tile_difference difference;
        double similarity;
    } * results;
    double spread; /* of b's floats */
    double max_diff;
};

static bool for_each_tile(struct comparison *comparison, loop_body *body, cuimg_error *error) {
    return pool_for_interruptible(comparison->pool, comparison->tile_count, body, comparison,
                                  error);
}

static struct tile tile_at(const struct comparison *comparison, int64_t index) {
    const cuimg_shape shape = comparison->pair.a.shape;
    const int64_t left = index % comparison->tiles_across * TILE_WIDTH;
    const int64_t top = index / comparison->tiles_across * comparison->tile_height;
    return (struct tile){&comparison->pair, left, min64(TILE_WIDTH, shape.width - left),
                         make_rows(top, min64(top + comparison->tile_height, shape.height))};
}

static void find_tile_extent(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    comparison->results[index].extent = measure_extent(&tile);
}

static void measure_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    comparison->results[index].difference = measure_difference(&tile);
}

static void score_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    comparison->results[index].similarity =
        sum_similarity(&tile, comparison->spread + comparison->max_diff);
}

static void paint_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    paint_heat(&tile, comparison->max_diff, &comparison->heat_map);
}

static bool fit_to_floats(struct comparison *comparison, cuimg_error *error) {
    if (!for_each_tile(comparison, find_tile_extent, error))
        return false;
    struct extent extent = comparison->results[0].extent;
    for (int64_t i = 1; i < comparison->tile_count; i++) {
        extent.least = fmin(extent.least, comparison->results[i].extent.least);
        extent.greatest = fmax(extent.greatest, comparison->results[i].extent.greatest);
    }
    if (extent.least > extent.greatest)
        extent = (struct extent){0, 0};
    struct image_pair *pair = &comparison->pair;
    comparison->spread = fmin(extent.greatest - extent.least, DBL_MAX);
    if (pair->range == 0)
        pair->range = comparison->spread;
    pair->origin = extent.least;
    pair->scale = pair->range > 0 ? ldexp(1, -ilogb(fmax(pair->range, DBL_MIN))) : 1;
    return true;
}

static cuimg_difference total_difference(const struct comparison *comparison) {
    const struct image_pair *pair = &comparison->pair;
    cuimg_difference total = {.range = pair->range};
    double sum = 0, sum_of_squares = 0;
    for (int64_t i = 0; i < comparison->tile_count; i++) {
        const struct tile_difference *tile = &comparison->results[i].difference;
        sum += tile->sum;
        sum_of_squares += tile->sum_of_squares;
        total.differing_pixels += tile->differing_pixels;
        total.pixels_beyond += tile->pixels_beyond;
        if (tile->max > total.max_diff ||
            (tile->max == total.max_diff && tile->worst_y < total.worst_y)) {
            total.max_diff = tile->max;
            total.worst_x = tile->worst_x;
            total.worst_y = tile->worst_y;
        }
        if (tile->non_finite && (!total.non_finite || tile->non_finite_y < total.non_finite_y)) {
            total.non_finite_x = tile->non_finite_x;
            total.non_finite_y = tile->non_finite_y;
        }
        total.non_finite += tile->non_finite;
    }
    const cuimg_shape shape = pair->a.shape;
    const double samples = (double)(shape.width * shape.height * shape.channels);
    const double peak = pair->range * pair->scale;
    total.mean_diff = sum / samples;
    if (sum == 0 || peak == 0)
        total.psnr = sum == 0 ? INFINITY : -INFINITY;
    else
        total.psnr = 10 * log10(peak * peak * samples / sum_of_squares);
    return total;
}

static bool mean_similarity(struct comparison *comparison, double *mean, cuimg_error *error) {
    const cuimg_shape shape = comparison->pair.a.shape;
    const bool has_windows = min64(shape.width, shape.height) >= SSIM_WINDOW;
    *mean = has_windows && comparison->max_diff == 0 ? 1 : NAN;
    if (!has_windows || comparison->max_diff == 0 || comparison->pair.range == 0 ||
        isinf(comparison->max_diff))
        return true;
    if (!for_each_tile(comparison, score_tile, error))
        return false;
    double total = 0;
    for (int64_t i = 0; i < comparison->tile_count; i++)
        total += comparison->results[i].similarity;
    const int64_t windows = (shape.width - SSIM_WINDOW + 1) * (shape.height - SSIM_WINDOW + 1);
    *mean = total / (double)(windows * shape.channels);
    return true;
}

static bool cut_into_tiles(struct comparison *comparison, cuimg_error *error) {
    const cuimg_shape shape = comparison->pair.a.shape;
    comparison->tile_height = TILE_PIXELS / min64(shape.width, TILE_WIDTH);
    comparison->tiles_across = ceil_div(shape.width, TILE_WIDTH);
    comparison->tile_count =
        comparison->tiles_across * ceil_div(shape.height, comparison->tile_height);
    comparison->results =
        allocate((size_t)comparison->tile_count, sizeof *comparison->results, error);
    return comparison->results != NULL;
}

static cuimg_image inside(const cuimg_image *image, int64_t border) {
    cuimg_image part = {image->shape, pixel_at(image, border, border), image->pitch, NULL};
    part.shape.width -= 2 * border;
    part.shape.height -= 2 * border;
    return part;
}

static bool paint_map(struct comparison *comparison, const cuimg_image *map, int64_t border,
                      cuimg_error *error) {
    if (border > 0)
        memset(map->pixels, 0, map->pitch * (size_t)map->shape.height);
    comparison->heat_map = inside(map, border);
    return for_each_tile(comparison, paint_tile, error);
}

static bool measure(struct comparison *comparison, int64_t border, cuimg_difference *difference,
                    cuimg_error *error) {
    if ((has_floats(&comparison->pair.b) && !fit_to_floats(comparison, error)) ||
        !for_each_tile(comparison, measure_tile, error))
        return false;
    *difference = total_difference(comparison);
    difference->worst_x += border;
    difference->worst_y += border;
    if (difference->non_finite) {
        difference->non_finite_x += border;
        difference->non_finite_y += border;
    }
    comparison->max_diff = difference->max_diff;
    return mean_similarity(comparison, &difference->ssim, error);
}

bool compare_images(const cuimg_image *a, const cuimg_image *b,
                    const cuimg_compare_options *options, cuimg_difference *difference,
                    const cuimg_image *heat_map, struct pool *pool, cuimg_error *error) {
    const int64_t border = options->ignore_border;
    struct comparison comparison = {.pair = {.a = inside(a, border),
                                             .b = inside(b, border),
                                             .atol = options->atol,
                                             .rtol = options->rtol,
                                             .range = options->range,
                                             .scale = 1},
                                    .pool = pool};
    cuimg_difference found;
    const bool ok = cut_into_tiles(&comparison, error) &&
                    measure(&comparison, border, &found, error) &&
                    (!heat_map || paint_map(&comparison, heat_map, border, error));
    if (ok)
        *difference = found;
    free(comparison.results);
    return ok;
}
