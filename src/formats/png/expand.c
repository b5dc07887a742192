#include "formats/png/expand.h"

#include "core/vectorise.h"
#include "formats/bytes.h"
#include "formats/samples.h"

/* Pixels that are unpacked at once. A multiple of 8, so that each piece starts on a byte. */
enum { PIECE_PIXELS = 2048 };

struct layout expanded_layout(const struct png_file *png, bool keep_indices) {
    int channels = png->channels + png->has_key;
    if (png->indexed && !keep_indices)
        channels = png->palette.alpha_count > 0 ? 4 : 3;
    return make_layout(channels, png->depth == 16 ? SAMPLE_U16 : SAMPLE_U8);
}

bool stores_plain_samples(const struct png_file *png, struct layout layout) {
    return png->depth >= 8 && layout.channels == png->channels &&
           (!png->indexed || png->palette.count == MAX_PALETTE_COLOURS);
}

static bool look_up(const struct palette *palette, int channels, uint8_t *restrict to,
                    const uint8_t *restrict indices, int64_t count, cuimg_error *error) {
    const uint32_t largest = largest_sample(indices, count, SAMPLE_U8);
    if (largest >= (uint32_t)palette->count)
        return fail(error, CUIMG_ERROR_CORRUPT, "a pixel has index %u in a palette of %d colours",
                    largest, palette->count);
    if (channels == 1) {
        memcpy(to, indices, (size_t)count);
        return true;
    }
    /* Four bytes move faster than three, and the next pixel overwrites the spare one. */
    for (int64_t x = 0; x < count - 1; x++)
        memcpy(to + x * channels, palette->rgba[indices[x]], 4);
    memcpy(to + (count - 1) * channels, palette->rgba[indices[count - 1]], (size_t)channels);
    return true;
}

VECTORISED static void scale_gray(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                                  uint8_t factor) {
    for (int64_t x = 0; x < count; x++)
        to[x] = (uint8_t)(from[x] * factor);
}

/* Samples are `size` bytes, and are multiplied by `factor` once the key has been looked for. */
SPECIALISED void apply_key(const uint16_t *key, int channels, int size, uint32_t factor,
                           uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    for (int64_t x = 0; x < count; x++) {
        uint8_t *pixel = to + x * (channels + 1) * size;
        bool opaque = false;
        for (int64_t c = 0; c < channels; c++) {
            const uint32_t sample = load_big_endian(from + (x * channels + c) * size, size);
            opaque |= sample != key[c];
            store_integer(pixel + c * size, (uint64_t)sample * factor, size, false);
        }
        store_integer(pixel + (int64_t)channels * size, opaque ? UINT16_MAX : 0, size, false);
    }
}

/* `from` has a byte or two for each sample. */
static bool expand_pixels(const struct png_file *png, int channels, uint8_t *to,
                          const uint8_t *from, int64_t count, cuimg_error *error) {
    if (png->indexed)
        return look_up(&png->palette, channels, to, from, count, error);
    const uint8_t factor = (uint8_t)(UINT8_MAX / ((1 << png->depth) - 1));
    if (!png->has_key)
        scale_gray(to, from, count, factor);
    else if (png->depth == 16)
        apply_key(png->key, png->channels, 2, 1, to, from, count);
    else if (png->channels == 1)
        apply_key(png->key, 1, 1, factor, to, from, count);
    else
        apply_key(png->key, 3, 1, 1, to, from, count);
    return true;
}

bool expand_row(const struct png_file *png, struct layout layout, uint8_t *row,
                const uint8_t *stored, cuimg_error *error) {
    if (stores_plain_samples(png, layout)) {
        if (layout.type == SAMPLE_U16)
            swap_samples(row, stored, png->width * layout.channels);
        else
            memcpy(row, stored, (size_t)stored_row_bytes(png));
        return true;
    }
    if (png->depth >= 8)
        return expand_pixels(png, layout.channels, row, stored, png->width, error);
    for (int64_t x = 0; x < png->width; x += PIECE_PIXELS) {
        uint8_t samples[PIECE_PIXELS];
        const int64_t count = min64(PIECE_PIXELS, png->width - x);
        unpack_samples(samples, stored + x * png->depth / 8, count, png->depth);
        if (!expand_pixels(png, layout.channels, row + x * layout.channels, samples, count, error))
            return false;
    }
    return true;
}
