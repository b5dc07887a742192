/* Shares a comparison out in tiles. They depend on the shape alone and are added up in order, so
 * the number of threads never changes a digit. */
#include <math.h>

#include "api/owner.h"
#include "api/pixels.h"
#include "measure/difference.h"
#include "measure/ssim.h"

/* Enough rows that the margin of the similarity's windows costs little. */
enum { TILE_PIXELS = TILE_WIDTH * 128 };

struct comparison {
    struct image a, b;
    int64_t tile_height, tiles_across, tile_count;
    struct tile_result {
        struct tile_difference difference;
        double similarity;
    } * results;
    double max_diff;
    const struct view *heat_map;
};

static struct tile tile_at(const struct comparison *comparison, int64_t index) {
    const struct shape shape = comparison->a.shape;
    const int64_t left = index % comparison->tiles_across * TILE_WIDTH;
    const int64_t top = index / comparison->tiles_across * comparison->tile_height;
    return (struct tile){&comparison->a, &comparison->b, left,
                         min64(TILE_WIDTH, shape.width - left),
                         make_rows(top, min64(top + comparison->tile_height, shape.height))};
}

static void measure_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    comparison->results[index].difference = measure_difference(&tile);
}

static void score_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    comparison->results[index].similarity = sum_similarity(&tile);
}

static void paint_tile(void *context, int64_t index, int slot) {
    const struct comparison *comparison = context;
    const struct tile tile = tile_at(comparison, index);
    paint_heat(&tile, comparison->max_diff, comparison->heat_map);
}

static cuimg_difference total_difference(struct comparison *comparison, struct pool *pool) {
    pool_for(pool, comparison->tile_count, measure_tile, comparison);
    cuimg_difference total = {0};
    double sum = 0, sum_of_squares = 0;
    for (int64_t i = 0; i < comparison->tile_count; i++) {
        const struct tile_difference *tile = &comparison->results[i].difference;
        sum += tile->sum;
        sum_of_squares += tile->sum_of_squares;
        total.differing_pixels += tile->differing_pixels;
        if (tile->max > total.max_diff ||
            (tile->max == total.max_diff && tile->worst_y < total.worst_y)) {
            total.max_diff = tile->max;
            total.worst_x = tile->worst_x;
            total.worst_y = tile->worst_y;
        }
    }
    const struct shape shape = comparison->a.shape;
    const double samples = (double)(shape.width * shape.height * shape.layout.channels);
    const double white = shape.layout.white;
    total.mean_diff = sum / samples;
    total.psnr = sum > 0 ? 10 * log10(white * white * samples / sum_of_squares) : INFINITY;
    return total;
}

static double mean_similarity(struct comparison *comparison, struct pool *pool) {
    const struct shape shape = comparison->a.shape;
    if (min64(shape.width, shape.height) < SSIM_WINDOW)
        return NAN;
    if (comparison->max_diff == 0)
        return 1;
    pool_for(pool, comparison->tile_count, score_tile, comparison);
    double total = 0;
    for (int64_t i = 0; i < comparison->tile_count; i++)
        total += comparison->results[i].similarity;
    const int64_t windows = (shape.width - SSIM_WINDOW + 1) * (shape.height - SSIM_WINDOW + 1);
    return total / (double)(windows * shape.layout.channels);
}

static bool cut_into_tiles(struct comparison *comparison, cuimg_error *error) {
    const struct shape shape = comparison->a.shape;
    comparison->tile_height = TILE_PIXELS / min64(shape.width, TILE_WIDTH);
    comparison->tiles_across = ceil_div(shape.width, TILE_WIDTH);
    comparison->tile_count =
        comparison->tiles_across * ceil_div(shape.height, comparison->tile_height);
    comparison->results =
        allocate((size_t)comparison->tile_count, sizeof *comparison->results, error);
    return comparison->results != NULL;
}

bool cuimg_compare(cuimg_context *context, const cuimg_image *a, const cuimg_image *b,
                   cuimg_difference *difference, cuimg_image *heat_map, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct pool *pool = context_pool(context);
    struct comparison comparison = {0};
    if (!import_image(a, &comparison.a, error) || !import_image(b, &comparison.b, error) ||
        !check_same_shape(comparison.a.shape, comparison.b.shape, CUIMG_ERROR_UNSUPPORTED, error) ||
        !cut_into_tiles(&comparison, error))
        return false;
    const struct shape map_shape = {a->shape.width, a->shape.height, make_layout(3, SAMPLE_U8)};
    const bool ok = !heat_map || create_owned_image(map_shape, heat_map, error);
    if (ok) {
        *difference = total_difference(&comparison, pool);
        comparison.max_diff = difference->max_diff;
        difference->ssim = mean_similarity(&comparison, pool);
    }
    if (ok && heat_map) {
        comparison.heat_map = &heat_map->owner->image.view;
        pool_for(pool, comparison.tile_count, paint_tile, &comparison);
    }
    free(comparison.results);
    return ok;
}
