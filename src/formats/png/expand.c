#include "formats/png/expand.h"

#include "core/vectorise.h"
#include "formats/bytes.h"
#include "formats/palette.h"
#include "formats/samples.h"

/* Pixels that are unpacked at once. A multiple of 8, so that each piece starts on a byte. */
enum { PIECE_PIXELS = 2048 };

struct expansion plan_expansion(const struct png_file *png, const struct read_options *options) {
    int channels = png->channels + png->has_key;
    if (png->indexed && !options->keep_indices && !options->labels)
        channels = png->palette.alpha_count > 0 ? 4 : 3;
    const bool stretches = png->depth < 8 && !options->labels;
    return (struct expansion){png, make_layout(channels, png->depth == 16 ? SAMPLE_U16 : SAMPLE_U8),
                              (uint8_t)(stretches ? UINT8_MAX / ((1 << png->depth) - 1) : 1),
                              options->warnings};
}

bool stores_plain_samples(const struct expansion *expansion) {
    const struct png_file *png = expansion->png;
    return png->depth >= 8 && expansion->layout.channels == png->channels &&
           (!png->indexed || png->palette.count == MAX_PALETTE_COLOURS);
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
static void expand_pixels(const struct expansion *expansion, uint8_t *to, const uint8_t *from,
                          int64_t count) {
    const struct png_file *png = expansion->png;
    if (png->indexed)
        look_up_colours(&png->palette, expansion->layout.channels, to, from, count,
                        expansion->warnings);
    else if (!png->has_key)
        scale_gray(to, from, count, expansion->gray_factor);
    else if (png->depth == 16)
        apply_key(png->key, png->channels, 2, 1, to, from, count);
    else if (png->channels == 1)
        apply_key(png->key, 1, 1, expansion->gray_factor, to, from, count);
    else
        apply_key(png->key, 3, 1, 1, to, from, count);
}

static void expand_few_bits(const struct expansion *expansion, uint8_t *row,
                            const uint8_t *stored) {
    const struct png_file *png = expansion->png;
    for (int64_t x = 0; x < png->width; x += PIECE_PIXELS) {
        uint8_t samples[PIECE_PIXELS];
        const int64_t count = min64(PIECE_PIXELS, png->width - x);
        unpack_samples(samples, stored + x * png->depth / 8, count, png->depth);
        expand_pixels(expansion, row + x * expansion->layout.channels, samples, count);
    }
}

void expand_row(const struct expansion *expansion, uint8_t *row, const uint8_t *stored) {
    const struct png_file *png = expansion->png;
    if (png->depth < 8)
        expand_few_bits(expansion, row, stored);
    else if (!stores_plain_samples(expansion))
        expand_pixels(expansion, row, stored, png->width);
    else if (png->depth == 16)
        swap_samples(row, stored, png->width * png->channels);
    else
        memcpy(row, stored, (size_t)stored_row_bytes(png));
}
