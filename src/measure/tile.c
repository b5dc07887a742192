#include "measure/tile.h"

#include <string.h>

#include "core/vectorise.h"

static const void *tile_row(const struct tile *tile, const struct image *image, int64_t y) {
    return view_row(&image->view, y) + tile->left * pixel_bytes(image->shape.layout);
}

VECTORISED static void widen(const void *row, enum sample_type type, int64_t count,
                             double *restrict samples) {
    if (type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const uint8_t *)row)[i];
    else if (type == SAMPLE_U16)
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const uint16_t *)row)[i];
    else
        for (int64_t i = 0; i < count; i++)
            samples[i] = ((const float *)row)[i];
}

void load_tile_row(const struct tile *tile, const struct image *image, int64_t y, int64_t extra,
                   double *restrict samples) {
    const struct layout layout = image->shape.layout;
    widen(tile_row(tile, image, y), layout.type, (tile->width + extra) * layout.channels, samples);
}

bool tile_row_is_equal(const struct tile *tile, int64_t y) {
    return memcmp(tile_row(tile, tile->a, y), tile_row(tile, tile->b, y),
                  (size_t)(tile->width * pixel_bytes(tile->a->shape.layout))) == 0;
}
