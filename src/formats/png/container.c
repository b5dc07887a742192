#include "formats/png/container.h"

#include <math.h>
#include <zlib.h>

#include "formats/png/chunk.h"
#include "formats/png/inflate.h"
#include "formats/png/text.h"

const struct metadata_room png_room = {.profile = MAX_INFLATED_CHUNK_BYTES,
                                       .exif = MAX_CHUNK_LENGTH,
                                       .xmp = MAX_CHUNK_LENGTH / 2,
                                       .iptc = MAX_CHUNK_LENGTH / 4,
                                       .colour_tags = true,
                                       .comments = true,
                                       .named_comments = true};

int png_bit_depth(struct layout layout, const struct write_options *options) {
    return options->bilevel ? 1 : 8 * sample_bytes(layout.type);
}

int png_colour_type(int channels) {
    return (colour_channels(channels) == 3 ? USES_COLOUR : 0) |
           (has_alpha(channels) ? USES_ALPHA : 0);
}

static bool write_bytes(struct sink *sink, struct bytes bytes, cuimg_error *error) {
    return bytes.size == 0 || sink_write(sink, bytes.data, bytes.size, error);
}

bool write_png_chunk(struct sink *sink, const char type[4], struct bytes data, cuimg_error *error) {
    uint8_t start[2 * CHUNK_FIELD_BYTES], crc[CHUNK_FIELD_BYTES];
    store_big_endian(start, (uint32_t)data.size, CHUNK_FIELD_BYTES);
    memcpy(start + CHUNK_FIELD_BYTES, type, CHUNK_FIELD_BYTES);
    store_big_endian(crc, chunk_crc(type, data), CHUNK_FIELD_BYTES);
    return sink_write(sink, start, sizeof start, error) && write_bytes(sink, data, error) &&
           sink_write(sink, crc, sizeof crc, error);
}

static bool write_header(struct sink *sink, struct shape shape, bool indexed,
                         const struct write_options *options, cuimg_error *error) {
    uint8_t fields[IHDR_BYTES] = {0};
    store_big_endian(fields + IHDR_WIDTH, (uint32_t)shape.width, 4);
    store_big_endian(fields + IHDR_HEIGHT, (uint32_t)shape.height, 4);
    fields[IHDR_DEPTH] = (uint8_t)png_bit_depth(shape.layout, options);
    fields[IHDR_COLOUR_TYPE] =
        (uint8_t)(indexed ? INDEXED : png_colour_type(shape.layout.channels));
    return write_png_chunk(sink, "IHDR", (struct bytes){fields, sizeof fields}, error);
}

static bool write_colour_tags(struct sink *sink, const struct colour_tags *tags,
                              cuimg_error *error) {
    for (const struct colour_tag *tag = tags->list; tag < tags->list + tags->count; tag++)
        if (!write_png_chunk(sink, colour_tag_name(tag), colour_tag_value(tag), error))
            return false;
    return true;
}

static bool write_profile(struct sink *sink, const struct metadata *metadata, cuimg_error *error) {
    const struct buffer *profile = &metadata->profile;
    if (profile->size == 0 || metadata->png_profile.size > 0)
        return write_bytes(sink, buffer_bytes(&metadata->png_profile), error);
    const struct bytes name_and_method = LITERAL_BYTES("ICC profile\0\0");
    uLongf size = compressBound(profile->size);
    uint8_t *data = allocate(name_and_method.size + size, 1, error);
    if (!data)
        return false;
    uint8_t *stream = mempcpy(data, name_and_method.data, name_and_method.size);
    const bool ok =
        (compress(stream, &size, profile->data, profile->size) == Z_OK ||
         fail(error, CUIMG_ERROR_MEMORY, "out of memory in zlib")) &&
        write_png_chunk(sink, "iCCP", (struct bytes){data, name_and_method.size + size}, error);
    free(data);
    return ok;
}

static bool write_palette(struct sink *sink, const struct palette *palette, cuimg_error *error) {
    uint8_t colours[3 * MAX_PALETTE_COLOURS], alphas[MAX_PALETTE_COLOURS];
    const size_t count = (size_t)palette->count, alpha_count = (size_t)palette->alpha_count;
    for (size_t i = 0; i < count; i++) {
        memcpy(colours + 3 * i, palette->rgba[i], 3);
        alphas[i] = palette->rgba[i][3];
    }
    return write_png_chunk(sink, "PLTE", (struct bytes){colours, 3 * count}, error) &&
           (alpha_count == 0 ||
            write_png_chunk(sink, "tRNS", (struct bytes){alphas, alpha_count}, error));
}

static uint32_t nearest_density(double density) {
    return (uint32_t)fmin(fmax(round(density), 1), INT32_MAX);
}

static bool write_resolution(struct sink *sink, struct resolution resolution, cuimg_error *error) {
    uint8_t fields[PHYS_BYTES];
    store_big_endian(fields + PHYS_X, nearest_density(resolution.x), 4);
    store_big_endian(fields + PHYS_Y, nearest_density(resolution.y), 4);
    fields[PHYS_IN_METRES] = !resolution.ratio_only;
    return write_png_chunk(sink, "pHYs", (struct bytes){fields, sizeof fields}, error);
}

bool write_png_head(struct sink *sink, struct shape shape, const struct metadata *metadata,
                    const struct write_options *options, cuimg_error *error) {
    const bool indexed = metadata->palette.count > 0;
    return write_bytes(sink, LITERAL_BYTES(PNG_SIGNATURE), error) &&
           write_header(sink, shape, indexed, options, error) &&
           write_colour_tags(sink, &metadata->colour_tags, error) &&
           write_profile(sink, metadata, error) &&
           (!indexed || write_palette(sink, &metadata->palette, error)) &&
           (metadata->resolution.x == 0 || write_resolution(sink, metadata->resolution, error)) &&
           (metadata->exif.data.size == 0 ||
            write_png_chunk(sink, "eXIf", buffer_bytes(&metadata->exif.data), error)) &&
           write_text_chunks(sink, metadata, error);
}

bool write_png_tail(struct sink *sink, cuimg_error *error) {
    return write_png_chunk(sink, "IEND", (struct bytes){0}, error);
}
