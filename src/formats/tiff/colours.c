#include "formats/tiff/colours.h"

#include <math.h>
#include <string.h>

#include "core/vectorise.h"
#include "formats/samples.h"
#include "formats/tiff/gather.h"
#include "kernels/common/samples.h"
#include "kernels/ops/point/premultiply.h"

/* As TIFFYCbCrToRGBInit() documents it. */
enum {
    YCBCR_BYTES = sizeof(TIFFYCbCrToRGB) + sizeof(long) + 4 * 256 * sizeof(TIFFRGBValue) +
                  2 * 256 * sizeof(int) + 3 * 256 * sizeof(int32_t)
};

static bool plan_ycbcr(struct tiff_colours *colours, TIFF *tiff, cuimg_error *error) {
    float default_luma[] = {0.299F, 0.587F, 0.114F}, default_range[] = {0, 255, 128, 255, 128, 255};
    float *luma = default_luma, *range = default_range;
    TIFFGetField(tiff, TIFFTAG_YCBCRCOEFFICIENTS, &luma);
    TIFFGetField(tiff, TIFFTAG_REFERENCEBLACKWHITE, &range);
    bool sound = luma[1] > 0;
    for (size_t i = 0; i < COUNT_OF(default_range); i++)
        sound = sound && fabsf(range[i]) <= UINT16_MAX && fabsf(luma[i / 2]) <= 1;
    if (!sound)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "the TIFF is damaged: its YCbCr coefficients describe no colours");
    colours->ycbcr = allocate(1, YCBCR_BYTES, error);
    if (colours->ycbcr)
        TIFFYCbCrToRGBInit(colours->ycbcr, luma, range);
    return colours->ycbcr;
}

static bool plan_palette(struct tiff_colours *colours, struct palette *palette,
                         const struct tiff_storage *storage, TIFF *tiff,
                         const struct read_options *options, cuimg_error *error) {
    const uint16_t *map[3];
    if (!TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: its palette is missing");
    const int count = 1 << storage->bits;
    uint32_t any_bits = 0;
    for (int c = 0; c < 3; c++)
        any_bits |= largest_sample((const uint8_t *)map[c], count, SAMPLE_U16);
    /* Some writers take the map's 16 bits for 8. */
    colours->map_shift = count <= MAX_PALETTE_COLOURS && any_bits > UINT8_MAX ? 8 : 0;
    if (options->keep_indices && storage->samples == 1 && count <= MAX_PALETTE_COLOURS) {
        palette->count = count;
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 4; c++)
                palette->rgba[i][c] =
                    (uint8_t)(c < 3 ? map[c][i] >> colours->map_shift : UINT8_MAX);
    } else if (!options->labels) {
        memcpy(colours->map, map, sizeof map);
        colours->layout.channels += 2;
    }
    colours->first_stretched = 1;
    return true;
}

bool plan_colours(struct tiff_colours *colours, struct palette *palette,
                  const struct tiff_storage *storage, TIFF *tiff,
                  const struct read_options *options, cuimg_error *error) {
    const struct layout full = make_layout(storage->samples, gathered_type(storage));
    *colours = (struct tiff_colours){.stored = full, .layout = full};
    if (!storage->is_float)
        colours->stored.white = (1U << storage->bits) - 1;
    if (storage->photometric == PHOTOMETRIC_PALETTE)
        return plan_palette(colours, palette, storage, tiff, options, error);
    if (storage->photometric == PHOTOMETRIC_YCBCR)
        return plan_ycbcr(colours, tiff, error);
    if (storage->photometric == PHOTOMETRIC_SEPARATED) {
        colours->inverted = storage->samples;
        return true;
    }
    if (options->labels) {
        colours->first_stretched = colour_channels(storage->samples);
        return true;
    }
    colours->premultiplied = storage->premultiplied;
    if (storage->photometric == PHOTOMETRIC_MINISWHITE)
        colours->inverted = colour_channels(storage->samples);
    /* A camera's 12 or 14 bits keep their counts, as a PGM's do. */
    if (storage->bits > 8 && !has_alpha(storage->samples)) {
        colours->layout = colours->stored;
        colours->first_stretched = storage->samples;
    }
    return true;
}

/* Gray of 1, 2, 4 or 8 bits, which is most of what needs any change. */
VECTORISED static void rescale_tiff_bytes(uint8_t *row, int64_t count, uint8_t flip,
                                          uint8_t factor) {
    for (int64_t i = 0; i < count; i++)
        row[i] = (uint8_t)((row[i] ^ flip) * factor);
}

static void rescale(const struct tiff_colours *colours, uint8_t *row, int64_t width) {
    const int channels = colours->stored.channels;
    const enum sample_type type = colours->stored.type;
    const uint32_t white = colours->stored.white, full = full_white(type);
    for (int c = 0; c < channels; c++) {
        const bool inverts = c < colours->inverted;
        const bool stretches = c >= colours->first_stretched && white != full;
        if (!inverts && !stretches)
            continue;
        const uint32_t flip = inverts ? white : 0;
        if (channels == 1 && type == SAMPLE_U8 && full % white == 0) {
            rescale_tiff_bytes(row, width, (uint8_t)flip, (uint8_t)(full / white));
            return;
        }
        for (int64_t i = c; i < width * channels; i += channels) {
            if (type == SAMPLE_F32) {
                ((float *)row)[i] = 1 - ((float *)row)[i];
                continue;
            }
            const uint32_t count = load_sample(row, i, type) ^ flip;
            store_sample(row, i, type, stretches ? (count * full + white / 2) / white : count);
        }
    }
}

static void unpremultiply_pixel(uint8_t *pixel, int colours, enum sample_type type) {
    if (type == SAMPLE_F32) {
        float *samples = (float *)pixel;
        for (int c = 0; c < colours && samples[colours] > 0; c++)
            samples[c] /= samples[colours];
        return;
    }
    const uint32_t alpha = load_sample(pixel, colours, type);
    for (int c = 0; c < colours && alpha > 0; c++) {
        const uint32_t colour = load_sample(pixel, c, type);
        store_sample(pixel, c, type,
                     type == SAMPLE_U8 ? unpremultiplied((int32_t)colour, (int32_t)alpha)
                     : colour < alpha  ? (colour * UINT16_MAX + alpha / 2) / alpha
                                       : UINT16_MAX);
    }
}

/* From the right, since the row grows. */
static void look_up(const struct tiff_colours *colours, uint8_t *row, int64_t width) {
    const enum sample_type type = colours->layout.type;
    const int from = colours->stored.channels, to = colours->layout.channels;
    for (int64_t x = width - 1; x >= 0; x--) {
        const uint32_t index = load_sample(row, x * from, type);
        if (has_alpha(from))
            store_sample(row, x * to + 3, type, load_sample(row, x * from + 1, type));
        for (int c = 0; c < 3; c++)
            store_sample(row, x * to + c, type, colours->map[c][index] >> colours->map_shift);
    }
}

static void convert_ycbcr(TIFFYCbCrToRGB *tables, uint8_t *pixel, int64_t width) {
    for (const uint8_t *end = pixel + 3 * width; pixel < end; pixel += 3) {
        uint32_t rgb[3];
        TIFFYCbCrtoRGB(tables, pixel[0], pixel[1], pixel[2], &rgb[0], &rgb[1], &rgb[2]);
        for (int c = 0; c < 3; c++)
            pixel[c] = (uint8_t)rgb[c];
    }
}

void convert_colours(const struct tiff_colours *colours, uint8_t *row, int64_t width) {
    const struct layout layout = colours->layout;
    rescale(colours, row, width);
    if (colours->map[0])
        look_up(colours, row, width);
    if (colours->ycbcr)
        convert_ycbcr(colours->ycbcr, row, width);
    for (int64_t x = 0; colours->premultiplied && x < width; x++)
        unpremultiply_pixel(row + x * pixel_bytes(layout), layout.channels - 1, layout.type);
}
