#include "formats/whole.h"

#include "core/memory.h"

/* Works from the end, in place. */
static void repeat_gray(uint8_t *pixels, int64_t count, bool alpha) {
    for (int64_t i = count - 1; i >= 0; i--) {
        const uint8_t gray = pixels[(1 + alpha) * i];
        uint8_t *to = pixels + (3 + alpha) * i;
        if (alpha)
            to[3] = pixels[2 * i + 1];
        to[0] = to[1] = to[2] = gray;
    }
}

uint8_t *load_whole(struct row_source *rows, int channels, cuimg_error *error) {
    const struct shape shape = rows->shape;
    uint8_t *pixels = allocate((size_t)(shape.width * shape.height), (size_t)channels, error);
    const struct view whole = whole_view(shape, pixels, row_bytes(shape));
    if (!pixels || !rows->read(rows, &whole, error)) {
        free(pixels);
        return NULL;
    }
    if (channels != shape.layout.channels)
        repeat_gray(pixels, shape.width * shape.height, has_alpha(channels));
    return pixels;
}

uint64_t whole_image_bytes(struct shape shape, const struct write_options *options) {
    return (uint64_t)(shape.width * shape.height) * MAX_CHANNELS;
}
