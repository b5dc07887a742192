#include "formats/tiff/writer.h"

#include <tiff.h>

#include "formats/tiff/strips.h"
#include "formats/tiff/write_tags.h"

static bool has_transparency(const struct palette *palette) {
    for (int i = 0; i < palette->alpha_count; i++)
        if (palette->rgba[i][3] != UINT8_MAX)
            return true;
    return false;
}

/* Floats get no predictor, since many readers lack the one for them. */
static struct strip_coding choose_coding(struct layout layout, const struct palette *palette,
                                         const struct write_options *options) {
    const bool indexed = palette->count > 0;
    struct strip_coding coding = {
        .bits = 8 * sample_bytes(layout.type),
        .predictor = indexed || layout.type == SAMPLE_F32 ? PREDICTOR_NONE : PREDICTOR_HORIZONTAL,
        .compression = COMPRESSION_ADOBE_DEFLATE,
        .must_be_finite = layout.type == SAMPLE_F32 && !options->keep_non_finite};
    /* A TIFF's palette has no alpha. */
    if (indexed && has_transparency(palette) && !options->labels)
        coding.expanded = palette;
    else if (options->bilevel)
        coding = (struct strip_coding){.bits = 1,
                                       .predictor = PREDICTOR_NONE,
                                       .inverted = !indexed && !options->labels,
                                       .compression = COMPRESSION_CCITTFAX4};
    return coding;
}

static bool write_colour_map(const struct tiff_builder *builder, struct buffer *fields,
                             const struct palette *palette, int bits, cuimg_error *error) {
    uint16_t map[3 * MAX_PALETTE_COLOURS] = {0};
    const int count = 1 << bits;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < count && i < palette->count; i++)
            map[c * count + i] = (uint16_t)(palette->rgba[i][c] * 257);
    return put_field(builder, fields, TIFFTAG_COLORMAP, TIFF_SHORT,
                     (struct bytes){(const uint8_t *)map, 3 * (size_t)count * sizeof *map}, error);
}

static bool describe_pixels(const struct tiff_builder *builder, struct buffer *fields,
                            struct shape shape, struct strip_coding coding,
                            const struct palette *palette, cuimg_error *error) {
    const bool indexed = palette->count > 0 && !coding.expanded;
    const int channels = coding.expanded ? MAX_CHANNELS : shape.layout.channels;
    const int photometric = indexed           ? PHOTOMETRIC_PALETTE
                            : channels >= 3   ? PHOTOMETRIC_RGB
                            : coding.inverted ? PHOTOMETRIC_MINISWHITE
                                              : PHOTOMETRIC_MINISBLACK;
    const struct {
        int tag, value, count;
    } shorts[] = {
        {TIFFTAG_BITSPERSAMPLE, coding.bits, channels},
        {TIFFTAG_COMPRESSION, coding.compression, 1},
        {TIFFTAG_PHOTOMETRIC, photometric, 1},
        {TIFFTAG_SAMPLESPERPIXEL, channels, 1},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG, 1},
        {TIFFTAG_PREDICTOR, coding.predictor, coding.predictor != PREDICTOR_NONE},
        {TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA, has_alpha(channels)},
        {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP, shape.layout.type == SAMPLE_F32 ? channels : 0},
    };
    for (size_t i = 0; i < COUNT_OF(shorts); i++) {
        const uint16_t value = (uint16_t)shorts[i].value;
        const uint16_t values[MAX_CHANNELS] = {value, value, value, value};
        const struct bytes bytes = {(const uint8_t *)values,
                                    (size_t)shorts[i].count * sizeof value};
        if (!put_field(builder, fields, shorts[i].tag, TIFF_SHORT, bytes, error))
            return false;
    }
    return put_number(builder, fields, TIFFTAG_IMAGEWIDTH, TIFF_LONG, (uint32_t)shape.width,
                      error) &&
           put_number(builder, fields, TIFFTAG_IMAGELENGTH, TIFF_LONG, (uint32_t)shape.height,
                      error) &&
           (!indexed || write_colour_map(builder, fields, palette, coding.bits, error));
}

bool write_tiff(struct row_source *rows, const struct metadata *metadata,
                const struct write_options *options, struct sink *sink, struct pool *pool,
                cuimg_error *error) {
    struct written_pages only_page = {0};
    const struct tiff_builder builder = {sink, options->pages ? options->pages : &only_page};
    const struct palette *palette = &metadata->palette;
    const struct strip_coding coding = choose_coding(rows->shape.layout, palette, options);
    struct buffer fields = {0};
    struct strip_list strips = {0};
    /* A page that must wait for its turn is compressed meanwhile. */
    const bool is_early = options->await_turn;
    struct memory_sink memory = memory_sink();
    const struct tiff_builder in_memory = {&memory.sink, &(struct written_pages){0}};
    const bool ok = (!is_early || (write_strips(&in_memory, &strips, rows, coding, pool, error) &&
                                   options->await_turn(options->turn_context, error))) &&
                    begin_tiff(&builder, error) && write_tags(&builder, &fields, metadata, error) &&
                    describe_pixels(&builder, &fields, rows->shape, coding, palette, error) &&
                    (is_early ? move_strips(&builder, &strips, buffer_bytes(&memory.buffer), error)
                              : write_strips(&builder, &strips, rows, coding, pool, error)) &&
                    put_strip_list(&builder, &fields, &strips, error) &&
                    put_page(&builder, &fields, error) &&
                    (options->more_pages || end_tiff(&builder, error));
    buffer_free(&memory.buffer);
    strip_list_free(&strips);
    buffer_free(&fields);
    buffer_free(&only_page.directories);
    return ok;
}
