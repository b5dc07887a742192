#include "core/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"

/* Leaves room to multiply by the bytes of a pixel, and to add such products, in 63 bits. */
static const uint64_t ADDRESSABLE_PIXELS = UINT64_C(1) << 48;

bool check_dimensions(int64_t width, int64_t height, uint64_t max_pixels, cuimg_error *error) {
    if (width < 1 || height < 1)
        return fail(error, CUIMG_ERROR_CORRUPT, "a %" PRId64 "x%" PRId64 " image has no pixels",
                    width, height);
    if (width > MAX_SIDE || height > MAX_SIDE)
        return fail(error, CUIMG_ERROR_LIMIT,
                    "%" PRId64 "x%" PRId64 " is over the limit of %" PRId64 " pixels a side", width,
                    height, MAX_SIDE);
    const uint64_t limit = max_pixels < ADDRESSABLE_PIXELS ? max_pixels : ADDRESSABLE_PIXELS;
    if ((uint64_t)(width * height) > limit)
        return fail_with_remedy(error, CUIMG_REMEDY_MAX_PIXELS, CUIMG_ERROR_LIMIT,
                                "%" PRId64 "x%" PRId64 " is over the limit of %" PRIu64 " pixels",
                                width, height, limit);
    return true;
}

struct view whole_view(struct shape shape, void *data, int64_t pitch) {
    return (struct view){data, pitch, shape.width, shape.height, {0, shape.height}};
}

bool image_create(struct image *image, struct shape shape, cuimg_error *error) {
    void *pixels = allocate((size_t)shape.height, (size_t)row_bytes(shape), error);
    *image = (struct image){shape, whole_view(shape, pixels, row_bytes(shape))};
    return pixels != NULL;
}

void image_free(struct image *image) {
    free(image->view.data);
    image->view.data = NULL;
}

/* Two moves of a constant size, which overlap, take a fraction of the time of a call. */
static void copy_row(uint8_t *to, const uint8_t *from, size_t size) {
#pragma GCC unroll 8
    for (size_t piece = 16; piece > 0; piece /= 2) {
        if (size >= piece && size <= 2 * piece) {
            memcpy(to, from, piece);
            memcpy(to + size - piece, from + size - piece, piece);
            return;
        }
    }
    memcpy(to, from, size);
}

void copy_rows(const struct view *to, const struct view *from, int64_t row_size) {
    if (to->pitch == row_size && from->pitch == row_size) {
        memcpy(to->data, view_row(from, to->rows.first), (size_t)(row_count(to->rows) * row_size));
        return;
    }
    const struct view target = *to, source = *from; /* which the stores cannot then change */
    for (int64_t y = target.rows.first; y < target.rows.end; y++)
        copy_row(view_row(&target, y), view_row(&source, y), (size_t)row_size);
}

const char *channels_name(int channels) {
    static const char *const names[MAX_CHANNELS] = {"gray", "gray+alpha", "RGB", "RGBA"};
    return names[channels - 1];
}

const char *sample_type_name(enum sample_type type) {
    static const char *const names[] = {"8-bit", "16-bit", "float"};
    return names[type];
}

cuimg_shape export_shape(struct shape shape) {
    const struct layout layout = shape.layout;
    return (cuimg_shape){shape.width, shape.height, layout.channels, (cuimg_sample)layout.type,
                         layout.white == full_white(layout.type) ? 0 : layout.white};
}

cuimg_shape_words describe_shape(cuimg_shape shape) {
    cuimg_shape_words words;
    if (shape.channels < 1 || shape.channels > MAX_CHANNELS || (unsigned)shape.sample > CUIMG_F64)
        return (cuimg_shape_words){"invalid", "invalid"};
    const char *sample =
        shape.sample == CUIMG_F64 ? "float64" : sample_type_name((enum sample_type)shape.sample);
    const int length =
        snprintf(words.layout, sizeof words.layout, "%s %s", channels_name(shape.channels), sample);
    if (shape.maxval)
        snprintf(words.layout + length, sizeof words.layout - (size_t)length, " maxval %" PRIu32,
                 shape.maxval);
    snprintf(words.whole, sizeof words.whole, "%" PRId64 "x%" PRId64 " %s", shape.width,
             shape.height, words.layout);
    return words;
}
