#include "formats/gif/gif.h"

#include "formats/admission.h"
#include "formats/bytes.h"
#include "formats/gif/pixels.h"
#include "formats/metadata/comments.h"
#include "formats/palette.h"

enum { WIDTH = 6, HEIGHT = 8, SCREEN_FLAGS = 10, ASPECT = 12, HEADER_BYTES = 13 };
/* From a frame's separator on. */
enum { LEFT = 1, TOP = 3, FRAME_WIDTH = 5, FRAME_HEIGHT = 7, FRAME_FLAGS = 9, FRAME_BYTES = 10 };
enum { HAS_PALETTE = 0x80, PALETTE_BITS = 0x07 };
enum { EXTENSION = '!', FRAME = ',', TRAILER = ';' };
enum { GRAPHIC_CONTROL = 0xf9, COMMENT = 0xfe, APPLICATION = 0xff };
/* Within a graphic control, from the size of its sub-block on. */
enum { CONTROL_FLAGS = 1, TRANSPARENT_INDEX = 4, HAS_TRANSPARENCY = 0x01 };
/* A pixel is (ASPECT + 15) / 64 times as wide as it is high. */
enum { ASPECT_BIAS = 15, ASPECT_UNIT = 64 };
/* No code stands for more pixels, and a code that stands for so many takes over a byte. */
enum { LONGEST_STRING = 4096 };

/* Each with the size of its sub-block. XMP is not cut into sub-blocks: it is followed by bytes that
 * lead a reader to their end, wherever it lands in them. */
#define ICC_APPLICATION "\013ICCRGBG1012"
#define C2PA_APPLICATION "\013C2PA_GIF"
#define XMP_APPLICATION "\013XMP DataXMP"
#define XMP_TRAILER "\x01\xff\xfe"

struct parser {
    struct bytes file, rest;
    struct bitmap bitmap;
    int transparent; /* the index, or -1 */
    struct metadata *metadata;
    cuimg_warnings *warnings;
};

static bool has_gif_signature(struct bytes start) {
    return starts_with(start, LITERAL_BYTES("GIF87a")) ||
           starts_with(start, LITERAL_BYTES("GIF89a"));
}

static bool refuse_cut(const char *part, cuimg_error *error) {
    return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the GIF ends %s", part);
}

/* Takes the palette, if the flags announce one. */
static bool read_palette(struct parser *parser, uint8_t flags, cuimg_error *error) {
    if (!(flags & HAS_PALETTE))
        return true;
    struct palette *palette = &parser->bitmap.palette;
    *palette = empty_palette();
    palette->count = 2 << (flags & PALETTE_BITS);
    if (parser->rest.size < 3 * (size_t)palette->count)
        return refuse_cut("within a palette", error);
    for (int i = 0; i < palette->count; i++, parser->rest = bytes_after(parser->rest, 3))
        memcpy(palette->rgba[i], parser->rest.data, 3);
    return true;
}

/* Takes sub-blocks up to the empty one that ends them. False if the file ends first. */
static bool take_blocks(struct bytes *rest, struct bytes *blocks) {
    const uint8_t *start = rest->data;
    size_t size = 0;
    while (size < rest->size && start[size] > 0)
        size += 1U + start[size];
    const bool whole = size < rest->size;
    *blocks = (struct bytes){start, size};
    *rest = whole ? bytes_after(*rest, size + 1) : (struct bytes){end_of(*rest), 0};
    return whole;
}

static bool join_blocks(struct buffer *joined, struct bytes blocks, cuimg_error *error) {
    for (; blocks.size > 0; blocks = bytes_after(blocks, 1U + blocks.data[0]))
        if (!buffer_append(joined, blocks.data + 1, blocks.data[0], error))
            return false;
    return true;
}

static bool read_comment(struct parser *parser, struct bytes blocks, cuimg_error *error) {
    struct buffer text = {0};
    const bool ok = join_blocks(&text, blocks, error) &&
                    comment_add(&parser->metadata->comments,
                                (struct comment){.text = buffer_bytes(&text)}, error);
    buffer_free(&text);
    return ok;
}

static bool read_application(struct parser *parser, struct bytes blocks, cuimg_error *error) {
    struct metadata *metadata = parser->metadata;
    metadata->has_credentials |= starts_with(blocks, LITERAL_BYTES(C2PA_APPLICATION));
    if (take_prefix(&blocks, LITERAL_BYTES(ICC_APPLICATION)))
        return metadata->profile.size > 0 || join_blocks(&metadata->profile, blocks, error);
    if (!take_prefix(&blocks, LITERAL_BYTES(XMP_APPLICATION)))
        return true;
    const uint8_t *end = memmem(blocks.data, blocks.size, XMP_TRAILER, sizeof XMP_TRAILER - 1);
    return metadata_add_xmp(metadata, end ? bytes_between(blocks.data, end) : blocks,
                            parser->warnings, error);
}

static bool read_extension(struct parser *parser, cuimg_error *error) {
    const uint8_t label = parser->rest.size > 1 ? parser->rest.data[1] : 0;
    struct bytes blocks;
    parser->rest = bytes_after(parser->rest, 2);
    if (!take_blocks(&parser->rest, &blocks))
        return true;
    if (label == GRAPHIC_CONTROL && blocks.size > TRANSPARENT_INDEX &&
        blocks.data[CONTROL_FLAGS] & HAS_TRANSPARENCY)
        parser->transparent = blocks.data[TRANSPARENT_INDEX];
    if (label == COMMENT)
        return read_comment(parser, blocks, error);
    return label != APPLICATION || read_application(parser, blocks, error);
}

/* Stops at a frame, the trailer or the file's end. */
static bool read_extensions(struct parser *parser, cuimg_error *error) {
    struct bytes *rest = &parser->rest;
    while (rest->size > 0 && rest->data[0] != FRAME && rest->data[0] != TRAILER) {
        if (rest->data[0] != EXTENSION) {
            warning_add(parser->warnings, "stray bytes",
                        "stray bytes lie between the GIF's blocks");
            *rest = bytes_after(*rest, 1);
        } else if (!read_extension(parser, error)) {
            return false;
        }
    }
    return true;
}

/* Without a palette the indices are grays. */
static void finish_palette(struct palette *palette, int transparent) {
    if (palette->count == 0) {
        *palette = empty_palette();
        for (; palette->count < MAX_PALETTE_COLOURS; palette->count++)
            memset(palette->rgba[palette->count], palette->count, 3);
    }
    if (transparent < 0)
        return;
    palette->rgba[transparent][3] = 0;
    palette->alpha_count = transparent + 1;
    palette->count = (int)max64(palette->count, palette->alpha_count);
}

static bool read_frame(struct parser *parser, cuimg_error *error) {
    struct bitmap *bitmap = &parser->bitmap;
    const uint8_t *frame = parser->rest.data;
    if (parser->rest.size > 0 && frame[0] == TRAILER)
        return fail(error, CUIMG_ERROR_CORRUPT, "the GIF holds no picture");
    if (parser->rest.size < FRAME_BYTES)
        return refuse_cut("before its pixels", error);
    const int64_t width = load_little_endian(frame + FRAME_WIDTH, 2),
                  height = load_little_endian(frame + FRAME_HEIGHT, 2);
    /* As in Pillow, the screen grows to hold the frame. */
    bitmap->width = bitmap->pitch =
        max64(bitmap->width, load_little_endian(frame + LEFT, 2) + width);
    bitmap->height = max64(bitmap->height, load_little_endian(frame + TOP, 2) + height);
    bitmap->offset = (uint64_t)(frame - parser->file.data);
    bitmap->least_bytes = width * height / LONGEST_STRING;
    bitmap->background = (int)max64(parser->transparent, 0);
    parser->rest = bytes_after(parser->rest, FRAME_BYTES);
    if (!check_dimensions(width, height, UINT64_MAX, error) ||
        !read_palette(parser, frame[FRAME_FLAGS], error))
        return false;
    finish_palette(&bitmap->palette, parser->transparent);
    if (parser->rest.size > 0 && parser->rest.data[0] > 8)
        return fail(error, CUIMG_ERROR_CORRUPT, "the GIF is damaged: an index has %d bits",
                    parser->rest.data[0]);
    parser->rest = bytes_after(parser->rest, 1);
    return take_blocks(&parser->rest, &(struct bytes){0}) || refuse_cut("within its pixels", error);
}

static bool read_screen(struct parser *parser, cuimg_error *error) {
    const uint8_t *header = parser->file.data;
    if (parser->file.size < HEADER_BYTES)
        return refuse_cut("within its header", error);
    parser->bitmap.width = load_little_endian(header + WIDTH, 2);
    parser->bitmap.height = load_little_endian(header + HEIGHT, 2);
    if (header[ASPECT] != 0 && header[ASPECT] + ASPECT_BIAS != ASPECT_UNIT)
        parser->metadata->resolution =
            (struct resolution){ASPECT_UNIT, header[ASPECT] + ASPECT_BIAS, true};
    parser->rest = bytes_after(parser->file, HEADER_BYTES);
    return read_palette(parser, header[SCREEN_FLAGS], error);
}

/* Only what follows the first frame tells an animation, so the whole file is loaded. */
static bool open_gif(struct decoder *decoder, struct input *input,
                     const struct read_options *options, struct pool *pool, cuimg_error *error) {
    if (!load_for_header(input, error))
        return false;
    struct parser parser = {
        .file = input->loaded,
        .bitmap = {.bits = 8, .top_down = true, .decompress = decompress_gif_frame},
        .transparent = -1,
        .metadata = &decoder->metadata,
        .warnings = options->warnings};
    if (!read_screen(&parser, error) || !read_extensions(&parser, error) ||
        !read_frame(&parser, error) || !read_extensions(&parser, error))
        return false;
    if (parser.rest.size == 0)
        warning_add(options->warnings, "missing trailer",
                    "the GIF ends without its trailer, after one whole picture");
    else if (parser.rest.data[0] == FRAME && !options->first_frame)
        return fail_with_remedy(error, CUIMG_REMEDY_FIRST_FRAME, CUIMG_ERROR_UNSUPPORTED,
                                "this GIF is animated");
    return open_bitmap(decoder, &parser.bitmap, input, options, error);
}

const struct format gif_format = {.name = "gif", .recognises = has_gif_signature, .open = open_gif};
