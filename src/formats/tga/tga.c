#include "formats/tga/tga.h"

#include "formats/bitmap.h"
#include "formats/bytes.h"
#include "formats/metadata/comments.h"
#include "formats/palette.h"
#include "formats/stb.h"
#include "formats/whole.h"

/* The header. An identifying text, a colour map and the pixels follow it. */
enum {
    ID_SIZE = 0,
    HAS_MAP = 1,
    IMAGE_TYPE = 2,
    MAP_FIRST = 3,
    MAP_COUNT = 5,
    MAP_BITS = 7,
    WIDTH = 12,
    HEIGHT = 14,
    PIXEL_BITS = 16,
    DESCRIPTOR = 17,
    HEADER_BYTES = 18
};
enum { INDEXED = 1, COLOUR = 2, GRAY = 3, RUN_LENGTH = 8 };
enum { ALPHA_BITS = 0x0f, RIGHT_TO_LEFT = 0x10, TOP_DOWN = 0x20, INTERLEAVED = 0xc0 };
enum { REPEATS = 0x80, LONGEST_RUN = 128 };

/* Version 2 ends with the offset of an extension, and this. */
#define FOOTER_SIGNATURE "TRUEVISION-XFILE.\0"
enum { FOOTER_BYTES = 26 };
enum {
    AUTHOR = 2,
    AUTHOR_BYTES = 41,
    NOTES = AUTHOR + AUTHOR_BYTES,
    NOTE_BYTES = 81,
    NOTE_COUNT = 4,
    PIXEL_WIDTH = 474,
    PIXEL_HEIGHT = 476,
    ALPHA_KIND = 494,
    EXTENSION_BYTES = 495
};
enum { STRAIGHT_ALPHA = 3, PREMULTIPLIED_ALPHA = 4 };

/* A run may go on into the next row. */
static bool decompress_runs(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                            cuimg_error *error) {
    const size_t pixel = (size_t)ceil_div(bitmap->bits, 8);
    const uint8_t *end = rows + bitmap->pitch * bitmap->height;
    for (struct bytes rest = bytes_after(file, bitmap->offset); rows < end;) {
        const uint8_t code = rest.size > 0 ? rest.data[0] : 0;
        const size_t size = pixel * (code % LONGEST_RUN + 1U);
        const size_t stored = code & REPEATS ? pixel : size;
        if (stored >= rest.size)
            return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the TGA ends within its pixels");
        if (size > (size_t)(end - rows))
            return fail(error, CUIMG_ERROR_CORRUPT, "the TGA is damaged: a run passes its end");
        for (size_t done = 0; done < size; done += stored)
            rows = mempcpy(rows, rest.data + 1, stored);
        rest = bytes_after(rest, 1 + stored);
    }
    return true;
}

/* False where TGA has no colours of that many bits. */
static bool set_colour_masks(struct bitmap *bitmap, int bits) {
    static const uint32_t five_bits[] = {0x7c00, 0x3e0, 0x1f, 0x8000},
                          bytes[] = {0xff0000, 0xff00, 0xff, 0xff000000};
    memcpy(bitmap->masks, bits <= 16 ? five_bits : bytes, sizeof bitmap->masks);
    if (bits % 16 != 0)
        bitmap->masks[3] = 0;
    return bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

static bool read_map(struct bitmap *bitmap, const uint8_t *header, struct bytes map,
                     cuimg_error *error) {
    const int bits = header[MAP_BITS], size = (int)ceil_div(bits, 8);
    const int first = (int)load_little_endian(header + MAP_FIRST, 2);
    const int end =
        (int)min64(first + load_little_endian(header + MAP_COUNT, 2), MAX_PALETTE_COLOURS);
    struct bitmap entries;
    if (!set_colour_masks(&entries, bits) || first >= end)
        return fail(error, CUIMG_ERROR_CORRUPT, "the TGA is damaged: it has no usable colour map");
    if ((size_t)(end - first) * (size_t)size > map.size)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the TGA ends within its colour map");
    struct palette *palette = &bitmap->palette;
    *palette = empty_palette();
    palette->count = end;
    uint32_t any_alpha = 0;
    for (int i = first; i < end; i++)
        any_alpha |=
            load_little_endian(map.data + (ptrdiff_t)(i - first) * size, size) & entries.masks[3];
    const bool opaque =
        bitmap->alpha == ALPHA_OPAQUE || (bitmap->alpha == ALPHA_UNLESS_BLANK && !any_alpha);
    palette->alpha_count = entries.masks[3] && !opaque ? end : 0;
    for (int i = first; i < end; i++, map = bytes_after(map, (size_t)size))
        for (int c = 0; c < (palette->alpha_count ? 4 : 3); c++)
            palette->rgba[i][c] = (uint8_t)field_value(load_little_endian(map.data, size),
                                                       entries.masks[c], UINT8_MAX);
    return true;
}

static bool read_coding(struct bitmap *bitmap, const uint8_t *header, struct bytes map,
                        cuimg_error *error) {
    const int type = header[IMAGE_TYPE] & ~RUN_LENGTH, bits = header[PIXEL_BITS];
    if (header[DESCRIPTOR] & INTERLEAVED)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read an interleaved TGA");
    if (type == INDEXED && bits == 8 && header[HAS_MAP])
        return read_map(bitmap, header, map, error);
    if (type == COLOUR && set_colour_masks(bitmap, bits))
        return true;
    if (type == GRAY && bits == 1) {
        bitmap->palette = empty_palette();
        bitmap->palette.count = 2;
        memset(bitmap->palette.rgba[1], UINT8_MAX, MAX_CHANNELS);
        return true;
    }
    bitmap->masks[0] = 0xff;
    bitmap->masks[1] = bits == 16 ? 0xff00 : 0;
    return (type != COLOUR && bits == 8) || (type == GRAY && bits == 16) ||
           fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read a %d-bit TGA of type %d", bits,
                header[IMAGE_TYPE]);
}

/* Writers fill a text's place up with zeros or spaces. */
static bool add_text(struct metadata *metadata, const char *label, const uint8_t *place,
                     size_t size, cuimg_error *error) {
    enum { LONGEST_LABEL = 16 };
    size = strnlen((const char *)place, size);
    while (size > 0 && place[size - 1] == ' ')
        size--;
    uint8_t text[LONGEST_LABEL + UINT8_MAX];
    const uint8_t *end = mempcpy(mempcpy(text, label, strlen(label)), place, size);
    return size == 0 || comment_add(&metadata->comments,
                                    (struct comment){.text = bytes_between(text, end)}, error);
}

static bool use_extension(struct metadata *metadata, struct bitmap *bitmap,
                          const uint8_t *extension, cuimg_error *error) {
    if (extension[ALPHA_KIND] == PREMULTIPLIED_ALPHA)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "cuimg cannot read a TGA with premultiplied alpha");
    bitmap->alpha = extension[ALPHA_KIND] == STRAIGHT_ALPHA ? ALPHA_AS_STORED : ALPHA_OPAQUE;
    const uint32_t width = load_little_endian(extension + PIXEL_WIDTH, 2),
                   height = load_little_endian(extension + PIXEL_HEIGHT, 2);
    if (width > 0 && height > 0 && width != height)
        metadata->resolution = (struct resolution){height, width, true};
    bool ok = add_text(metadata, "Author: ", extension + AUTHOR, AUTHOR_BYTES, error);
    for (size_t i = 0; ok && i < NOTE_COUNT; i++)
        ok = add_text(metadata, "", extension + NOTES + i * NOTE_BYTES, NOTE_BYTES, error);
    return ok;
}

static bool read_extension(struct metadata *metadata, struct bitmap *bitmap,
                           const struct input *input, cuimg_warnings *warnings,
                           cuimg_error *error) {
    uint8_t footer[FOOTER_BYTES] = {0}, extension[EXTENSION_BYTES];
    if (input->size >= HEADER_BYTES + FOOTER_BYTES &&
        !input_read_at(input, input->size - FOOTER_BYTES, footer, FOOTER_BYTES, error))
        return false;
    const uint64_t offset = load_little_endian(footer, 4);
    if (!offset || !contains((struct bytes){footer, FOOTER_BYTES}, LITERAL_BYTES(FOOTER_SIGNATURE)))
        return true;
    if (offset + EXTENSION_BYTES <= input->size)
        return input_read_at(input, offset, extension, EXTENSION_BYTES, error) &&
               use_extension(metadata, bitmap, extension, error);
    warning_add(warnings, DAMAGED_COMMENT, "the TGA's extension is cut short, and is left out");
    return true;
}

static bool open_tga(struct decoder *decoder, struct input *input,
                     const struct read_options *options, struct pool *pool, cuimg_error *error) {
    const uint8_t *header = input->loaded.data;
    const size_t map_start = HEADER_BYTES + (size_t)header[ID_SIZE];
    const int type = input->loaded.size > IMAGE_TYPE ? header[IMAGE_TYPE] & ~RUN_LENGTH : 0;
    if (type < INDEXED || type > GRAY || header[HAS_MAP] > 1)
        return fail_with_remedy(error, CUIMG_REMEDY_OTHER_READER, CUIMG_ERROR_CORRUPT,
                                "not an image, though it is named like a TGA");
    if (input->loaded.size < map_start)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the TGA ends within its header");
    const size_t map_size = header[HAS_MAP] * (size_t)load_little_endian(header + MAP_COUNT, 2) *
                            (size_t)ceil_div(header[MAP_BITS], 8);
    /* Writers declare the spare bit of 16 whether or not they use it. */
    const bool declares_alpha = (header[DESCRIPTOR] & ALPHA_BITS) > 1;
    struct bitmap bitmap = {.width = load_little_endian(header + WIDTH, 2),
                            .height = load_little_endian(header + HEIGHT, 2),
                            .bits = header[PIXEL_BITS] == 15 ? 16 : header[PIXEL_BITS],
                            .top_down = header[DESCRIPTOR] & TOP_DOWN,
                            .right_to_left = header[DESCRIPTOR] & RIGHT_TO_LEFT,
                            .alpha = declares_alpha ? ALPHA_AS_STORED : ALPHA_UNLESS_BLANK,
                            .offset = map_start + map_size,
                            .decompress = header[IMAGE_TYPE] & RUN_LENGTH ? decompress_runs : NULL};
    bitmap.pitch = ceil_div(bitmap.width * bitmap.bits, 8);
    bitmap.least_bytes = bitmap.pitch * bitmap.height / LONGEST_RUN;
    struct metadata *metadata = &decoder->metadata;
    return add_text(metadata, "", header + HEADER_BYTES, header[ID_SIZE], error) &&
           read_extension(metadata, &bitmap, input, options->warnings, error) &&
           read_coding(&bitmap, header, bytes_after(input->loaded, map_start), error) &&
           open_bitmap(decoder, &bitmap, input, options, error);
}

const struct format tga_format = {.name = "tga",
                                  .open = open_tga,
                                  .check = check_tga,
                                  .write = write_tga,
                                  .encoding_bytes = whole_image_bytes};
