#include "formats/cmyk.h"

#include "core/vectorise.h"
#include "formats/lcms_arena.h"
#include "formats/metadata/colour.h"

enum { INKS = 4 };

struct cmyk_reader {
    struct row_source rows;
    struct row_source *source;
    struct pool *pool;
    struct lcms_arena arena;
    cmsHTRANSFORM transform; /* NULL without a profile */
    struct buffer memory;
    struct view inks, rgb; /* the rows being converted */
};

VECTORISED static void multiply_inks(uint8_t *restrict rgb, const uint8_t *restrict inks,
                                     int64_t width) {
    for (int64_t x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] =
                (uint8_t)((inks[INKS * x + c] * inks[INKS * x + 3] + UINT8_MAX / 2) / UINT8_MAX);
}

static void multiply_deep_inks(uint16_t *restrict rgb, const uint16_t *restrict inks,
                               int64_t width) {
    for (int64_t x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] =
                (uint16_t)(((uint32_t)inks[INKS * x + c] * inks[INKS * x + 3] + UINT16_MAX / 2) /
                           UINT16_MAX);
}

/* A transform does not change as it is used, so threads can share it. */
static void convert_row(void *context, int64_t index, int slot) {
    const struct cmyk_reader *reader = context;
    const int64_t y = reader->inks.rows.first + index;
    const uint8_t *inks = view_row(&reader->inks, y);
    uint8_t *rgb = view_row(&reader->rgb, y);
    if (reader->transform)
        cmsDoTransform(reader->transform, inks, rgb, (cmsUInt32Number)reader->inks.width);
    else if (reader->rows.shape.layout.type == SAMPLE_U16)
        multiply_deep_inks((uint16_t *)rgb, (const uint16_t *)inks, reader->inks.width);
    else
        multiply_inks(rgb, inks, reader->inks.width);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct cmyk_reader *reader = (struct cmyk_reader *)source;
    const struct shape shape = reader->source->shape;
    const int64_t step = clamp64(band_bytes(reader->pool) / row_bytes(shape), 1, shape.height);
    if (!buffer_reserve(&reader->memory, (size_t)(step * row_bytes(shape)), error))
        return false;
    reader->inks = whole_view(shape, reader->memory.data, row_bytes(shape));
    reader->rgb = *band;
    for (int64_t y = band->rows.first; y < band->rows.end; y += step) {
        reader->inks.rows = make_rows(y, min64(y + step, band->rows.end));
        if (!reader->source->read(reader->source, &reader->inks, error))
            return false;
        pool_for(reader->pool, row_count(reader->inks.rows), convert_row, reader);
    }
    return true;
}

static void close_rows(struct row_source *source) {
    struct cmyk_reader *reader = (struct cmyk_reader *)source;
    rows_close(reader->source);
    lcms_arena_close(&reader->arena);
    buffer_free(&reader->memory);
    free(reader);
}

static cmsHTRANSFORM create_transform(cmsContext context, struct bytes profile, bool deep) {
    cmsHPROFILE inks =
        cmsOpenProfileFromMemTHR(context, profile.data, (cmsUInt32Number)profile.size);
    return inks ? cmsCreateTransformTHR(context, inks, deep ? TYPE_CMYK_16_REV : TYPE_CMYK_8_REV,
                                        cmsCreate_sRGBProfileTHR(context),
                                        deep ? TYPE_RGB_16 : TYPE_RGB_8, INTENT_PERCEPTUAL, 0)
                : NULL;
}

static bool use_profile(struct cmyk_reader *reader, struct bytes profile, cuimg_warnings *warnings,
                        cuimg_error *error) {
    if (!lcms_arena_open(&reader->arena, error))
        return false;
    if (setjmp(reader->arena.out_of_memory))
        return false;
    reader->transform = create_transform(reader->arena.context, profile,
                                         reader->rows.shape.layout.type == SAMPLE_U16);
    if (!reader->transform)
        warning_add(warnings, "unusable colour profile",
                    "the ICC profile is damaged or not one for CMYK, so the inks are converted "
                    "without it");
    return true;
}

bool read_cmyk_as_rgb(struct decoder *decoder, const struct read_options *options,
                      struct pool *pool, cuimg_error *error) {
    struct cmyk_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    struct shape shape = decoder->rows->shape;
    shape.layout = make_layout(3, shape.layout.type);
    *reader = (struct cmyk_reader){.rows = {.shape = shape, .read = read_rows, .close = close_rows},
                                   .source = decoder->rows,
                                   .pool = pool};
    decoder->rows = &reader->rows;
    decoder->cmyk = true;
    struct buffer *profile = &decoder->metadata.profile;
    decoder->profile_spent = profile->size > 0;
    if (decoder->profile_spent && options->reading != READ_HEADER &&
        !use_profile(reader, buffer_bytes(profile), options->warnings, error))
        return false;
    if (decoder->profile_spent)
        colour_made_srgb(&decoder->metadata);
    return true;
}
