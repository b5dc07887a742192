#include "measure/tile.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"

static size_t size_of_pixels(const cuimg_image *image, int64_t count) {
    return (size_t)(count * image->shape.channels) << image->shape.sample;
}

void *pixel_at(const cuimg_image *image, int64_t x, int64_t y) {
    return (uint8_t *)image->pixels + (size_t)y * image->pitch + size_of_pixels(image, x);
}

VECTORISED static void widen(const void *row, cuimg_sample type, int64_t count,
                             double *restrict samples) {
    if (type == CUIMG_U8)
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const uint8_t *)row)[i];
    else if (type == CUIMG_U16)
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const uint16_t *)row)[i];
    else if (type == CUIMG_F32)
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const float *)row)[i];
    else
        memcpy(samples, row, (size_t)count * sizeof *samples);
}

void load_tile_row(const struct tile *tile, const cuimg_image *image, int64_t y, int64_t extra,
                   double *restrict samples) {
    widen(pixel_at(image, tile->left, y), image->shape.sample,
          (tile->width + extra) * image->shape.channels, samples);
}

bool tile_row_is_equal(const struct tile *tile, int64_t y) {
    const cuimg_image *a = &tile->pair->a, *b = &tile->pair->b;
    return a->shape.sample == b->shape.sample &&
           memcmp(pixel_at(a, tile->left, y), pixel_at(b, tile->left, y),
                  size_of_pixels(a, tile->width)) == 0;
}

struct extent measure_extent(const struct tile *tile) {
    struct extent extent = {INFINITY, -INFINITY};
    _Alignas(CACHE_LINE) double b[TILE_SAMPLES];
    for (int64_t y = tile->rows.first; y < tile->rows.end; y++) {
        load_tile_row(tile, &tile->pair->b, y, 0, b);
        for (int64_t i = 0; i < tile->width * tile->pair->b.shape.channels; i++) {
            if (b[i] < extent.least && isfinite(b[i]))
                extent.least = b[i];
            if (b[i] > extent.greatest && isfinite(b[i]))
                extent.greatest = b[i];
        }
    }
    return extent;
}
