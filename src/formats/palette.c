#include "formats/palette.h"

#include <string.h>

#include "formats/samples.h"

struct palette empty_palette(void) {
    struct palette palette = {0};
    for (int i = 0; i < MAX_PALETTE_COLOURS; i++)
        palette.rgba[i][3] = UINT8_MAX;
    return palette;
}

int adopt_palette(struct decoder *decoder, const struct palette *palette,
                  const struct read_options *options) {
    decoder->indexed = true;
    if (options->keep_indices) {
        decoder->metadata.palette = *palette;
        decoder->bilevel = decoder->stored_bits == 1 && palette->count <= 2;
    }
    if (options->keep_indices || options->labels)
        return 1;
    return palette->alpha_count > 0 ? 4 : 3;
}

void look_up_colours(const struct palette *palette, int channels, uint8_t *restrict to,
                     const uint8_t *restrict indices, int64_t count, cuimg_warnings *warnings) {
    const uint32_t largest = largest_sample(indices, count, SAMPLE_U8);
    if (largest >= (uint32_t)palette->count)
        warning_add(
            warnings, "index beyond the palette",
            "a pixel has index %u in a palette of %d colours, so its colour is opaque black",
            largest, palette->count);
    if (channels == 1) {
        memcpy(to, indices, (size_t)count);
        return;
    }
    /* Four bytes move faster than three, and the next pixel overwrites the spare one. */
    for (int64_t x = 0; x < count - 1; x++)
        memcpy(to + x * channels, palette->rgba[indices[x]], 4);
    memcpy(to + (count - 1) * channels, palette->rgba[indices[count - 1]], (size_t)channels);
}
