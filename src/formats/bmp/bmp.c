#include "formats/bmp/bmp.h"

#include "formats/bmp/runs.h"
#include "formats/bytes.h"
#include "formats/palette.h"
#include "formats/stb.h"
#include "formats/whole.h"

enum { PIXELS_OFFSET = 10, FILE_HEADER_BYTES = 14 };

/* The header that follows starts with its size. Each version adds to the one before, but for the
 * core one, whose sides have 16 bits, and OS/2's, which go their own way after INFO_BYTES. */
enum {
    CORE_BYTES = 12,
    SHORT_OS2_BYTES = 16,
    INFO_BYTES = 40,
    V2_BYTES = 52,
    V3_BYTES = 56,
    OS2_BYTES = 64,
    V4_BYTES = 108,
    V5_BYTES = 124
};

enum field {
    SIZE = 0,
    WIDTH = 4,
    CORE_HEIGHT = 6,
    HEIGHT = 8,
    CORE_BITS = 10,
    BITS = 14,
    COMPRESSION = 16,
    X_PER_METRE = 24,
    Y_PER_METRE = 28,
    COLOURS = 32,
    MASKS = 40,
    COLOUR_SPACE = 56,
    RED_GAMMA = 96,
    PROFILE_OFFSET = 112,
    PROFILE_SIZE = 116
};

enum compression { PLAIN, RLE8, RLE4, BIT_FIELDS, HOLDS_JPEG, HOLDS_PNG, ALPHA_BIT_FIELDS };
enum { CALIBRATED = 0, LINKED_PROFILE = 0x4c494e4b, EMBEDDED_PROFILE = 0x4d424544 };

/* The bytes from the header's start on. */
struct header {
    struct bytes bytes;
    uint32_t size;
};

/* 0 for one that this version lacks. */
static uint32_t field(const struct header *header, enum field offset, int size) {
    return (uint32_t)(offset + size) <= header->size
               ? load_little_endian(header->bytes.data + offset, size)
               : 0;
}

static bool has_bmp_signature(struct bytes start) {
    static const uint32_t sizes[] = {CORE_BYTES, SHORT_OS2_BYTES, INFO_BYTES, V2_BYTES,
                                     V3_BYTES,   OS2_BYTES,       V4_BYTES,   V5_BYTES};
    if (start.size < FILE_HEADER_BYTES + 4 || !starts_with(start, LITERAL_BYTES("BM")))
        return false;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (load_little_endian(start.data + FILE_HEADER_BYTES, 4) == sizes[i])
            return true;
    return false;
}

static bool check_present(const struct header *header, size_t size, cuimg_error *error) {
    return size <= header->bytes.size ||
           fail(error, CUIMG_ERROR_CORRUPT, "truncated: the BMP ends within its header");
}

static bool read_palette(struct bitmap *bitmap, const struct header *header, cuimg_error *error) {
    const size_t entry = header->size == CORE_BYTES ? 3 : 4,
                 start = FILE_HEADER_BYTES + (size_t)header->size;
    const int64_t most = 1 << bitmap->bits, given = field(header, COLOURS, 4);
    int64_t count = given ? min64(given, most) : most;
    /* Some writers point at the palette, and others give it less room than it would take. */
    if (bitmap->offset <= start)
        bitmap->offset = start + entry * (size_t)(given ? given : most);
    count = min64(count, (int64_t)((bitmap->offset - start) / entry));
    if (!check_present(header, header->size + entry * (size_t)count, error))
        return false;
    bitmap->palette = empty_palette();
    bitmap->palette.count = (int)count;
    for (size_t i = 0; i < (size_t)count; i++)
        for (size_t c = 0; c < 3; c++)
            bitmap->palette.rgba[i][c] = header->bytes.data[header->size + i * entry + 2 - c];
    return count > 0 || fail(error, CUIMG_ERROR_CORRUPT, "the BMP is damaged: it has no palette");
}

/* One run of at most 16 bits, within the pixel. */
static bool is_field(uint32_t mask, int bits) {
    const uint32_t largest = mask ? mask >> __builtin_ctz(mask) : 0;
    return largest > 0 && largest <= UINT16_MAX && (largest & (largest + 1)) == 0 &&
           (uint64_t)mask >> bits == 0;
}

/* The masks lie at the same place, be that within the header or after it. */
static bool read_masks(struct bitmap *bitmap, const struct header *header,
                       enum compression compression, cuimg_error *error) {
    static const uint32_t five_bits[] = {0x7c00, 0x3e0, 0x1f}, bytes[] = {0xff0000, 0xff00, 0xff};
    memcpy(bitmap->masks, bitmap->bits == 16 ? five_bits : bytes, sizeof bytes);
    const size_t count = compression == PLAIN                                          ? 0
                         : compression == ALPHA_BIT_FIELDS || header->size >= V3_BYTES ? 4
                                                                                       : 3;
    const size_t end = count && header->size < MASKS + 4 * count ? MASKS + 4 * count : header->size;
    if (!check_present(header, end, error))
        return false;
    bitmap->offset = bitmap->offset ? bitmap->offset : FILE_HEADER_BYTES + end;
    if (bitmap->offset < FILE_HEADER_BYTES + end)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "the BMP is damaged: its pixels start in its header");
    for (size_t c = 0; c < count; c++) {
        const uint32_t mask = load_little_endian(header->bytes.data + MASKS + 4 * c, 4);
        /* Writers leave the usual alpha mask in a header of fewer bits. */
        if (c == 3 && (mask == 0 || __builtin_ctz(mask) >= bitmap->bits))
            break;
        if (!is_field(mask, bitmap->bits))
            return fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "cuimg cannot read a %d-bit BMP with the bit mask 0x%x", bitmap->bits,
                        mask);
        bitmap->masks[c] = mask;
    }
    return true;
}

static bool read_coding(struct bitmap *bitmap, const struct header *header, cuimg_error *error) {
    const uint32_t compression = field(header, COMPRESSION, 4);
    const int bits = bitmap->bits;
    if ((compression == RLE8 && bits == 8) || (compression == RLE4 && bits == 4)) {
        bitmap->decompress = decompress_bmp_runs;
        bitmap->least_bytes = 2 * ceil_div(bitmap->height, UINT8_MAX);
        return read_palette(bitmap, header, error);
    }
    if (compression == PLAIN && (bits == 1 || bits == 2 || bits == 4 || bits == 8))
        return read_palette(bitmap, header, error);
    const bool windows = header->size != OS2_BYTES;
    const bool masked = windows && (compression == BIT_FIELDS || compression == ALPHA_BIT_FIELDS);
    if ((compression == PLAIN || masked) && (bits == 16 || bits == 24 || bits == 32))
        return read_masks(bitmap, header, (enum compression)compression, error);
    if (windows && (compression == HOLDS_JPEG || compression == HOLDS_PNG))
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read a BMP that holds a %s",
                    compression == HOLDS_PNG ? "PNG" : "JPEG");
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "cuimg cannot read a %d-bit BMP with compression %u", bits, compression);
}

static bool read_colour_space(struct metadata *metadata, const struct header *header,
                              const struct input *input, cuimg_warnings *warnings,
                              cuimg_error *error) {
    const uint32_t space = header->size >= V4_BYTES ? field(header, COLOUR_SPACE, 4) : CALIBRATED;
    if (space == LINKED_PROFILE || (space == CALIBRATED && field(header, RED_GAMMA, 4) != 0))
        warning_add(warnings, PROFILE_DROPPED, "the BMP's %s is left out",
                    space == CALIBRATED ? "calibration of its colours"
                                        : "link to a colour profile");
    if (space != EMBEDDED_PROFILE)
        return true;
    const uint64_t offset = FILE_HEADER_BYTES + (uint64_t)field(header, PROFILE_OFFSET, 4);
    const size_t size = field(header, PROFILE_SIZE, 4);
    if (size == 0 || offset + size > input->size) {
        warning_add(warnings, DAMAGED_PROFILE, "the ICC profile is cut short, and is left out");
        return true;
    }
    if (!buffer_reserve(&metadata->profile, size, error))
        return false;
    metadata->profile.size = size;
    return input_read_at(input, offset, metadata->profile.data, size, error);
}

static bool open_bmp(struct decoder *decoder, struct input *input,
                     const struct read_options *options, struct pool *pool, cuimg_error *error) {
    struct header header = {.bytes = bytes_after(input->loaded, FILE_HEADER_BYTES)};
    header.size = load_little_endian(header.bytes.data + SIZE, 4);
    if (!check_present(&header, header.size, error))
        return false;
    const bool core = header.size == CORE_BYTES;
    const int64_t height =
        core ? (int64_t)field(&header, CORE_HEIGHT, 2) : (int32_t)field(&header, HEIGHT, 4);
    struct bitmap bitmap = {.width = (int32_t)field(&header, WIDTH, core ? 2 : 4),
                            .height = height < 0 ? -height : height,
                            .top_down = height < 0,
                            .bits = (int)field(&header, core ? CORE_BITS : BITS, 2),
                            .offset = load_little_endian(input->loaded.data + PIXELS_OFFSET, 4)};
    bitmap.pitch = ceil_div(bitmap.width * bitmap.bits, 32) * 4;
    const int32_t x = (int32_t)field(&header, X_PER_METRE, 4),
                  y = (int32_t)field(&header, Y_PER_METRE, 4);
    if (x > 0 && y > 0)
        decoder->metadata.resolution = (struct resolution){x, y, false};
    return read_coding(&bitmap, &header, error) &&
           read_colour_space(&decoder->metadata, &header, input, options->warnings, error) &&
           open_bitmap(decoder, &bitmap, input, options, error);
}

const struct format bmp_format = {.name = "bmp",
                                  .recognises = has_bmp_signature,
                                  .open = open_bmp,
                                  .check = check_bmp,
                                  .write = write_bmp,
                                  .encoding_bytes = whole_image_bytes};
