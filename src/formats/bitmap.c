#include "formats/bitmap.h"

#include "core/vectorise.h"
#include "formats/admission.h"
#include "formats/palette.h"
#include "formats/refusals.h"
#include "formats/samples.h"
#include "kernels/common/samples.h"

/* Pixels that are unpacked at once. A multiple of 8, so that each piece starts on a byte. */
enum { PIECE_PIXELS = 2048 };

struct bitmap_reader {
    struct row_source rows;
    struct bitmap bitmap;
    struct bytes file;
    cuimg_warnings *warnings;
    bool whitens;          /* index 1 is white, and the rows are gray */
    bool opaque;           /* whatever the alpha field holds */
    const uint8_t *stored; /* the uncompressed rows, from the first read on */
    uint8_t *decompressed;
};

static int count_channels(const struct bitmap *bitmap) {
    int channels = 0;
    while (channels < MAX_CHANNELS && bitmap->masks[channels])
        channels++;
    return channels;
}

static uint32_t load_pixel(const struct bitmap *bitmap, const uint8_t *row, int64_t x) {
    const int size = bitmap->bits / 8;
    return load_little_endian(row + x * size, size);
}

static void expand_fields(const struct bitmap *bitmap, struct layout layout, uint8_t *to,
                          const uint8_t *from) {
    for (int64_t x = 0; x < bitmap->width; x++) {
        const uint32_t pixel = load_pixel(bitmap, from, x);
        for (int c = 0; c < layout.channels; c++)
            store_sample(to, x * layout.channels + c, layout.type,
                         field_value(pixel, bitmap->masks[c], layout.white));
    }
}

SPECIALISED void reorder(int size, int channels, uint8_t *restrict to, const uint8_t *restrict from,
                         int64_t count) {
    for (int64_t x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            to[x * channels + c] = from[x * size + (c < 3 ? 2 - c : c)];
}

VECTORISED static void expand_bgr(int size, int channels, uint8_t *restrict to,
                                  const uint8_t *restrict from, int64_t count) {
    if (size == 3)
        reorder(3, 3, to, from, count);
    else if (channels == 3)
        reorder(4, 3, to, from, count);
    else
        reorder(4, 4, to, from, count);
}

static bool is_bgr(const struct bitmap *bitmap) {
    const uint32_t *masks = bitmap->masks;
    return masks[0] == 0xff0000 && masks[1] == 0xff00 && masks[2] == 0xff &&
           (masks[3] == 0 || masks[3] == 0xff000000);
}

/* Gray bytes, with or without alpha. */
static bool is_plain(const struct bitmap *bitmap, struct layout layout) {
    return layout.channels <= 2 && bitmap->bits == 8 * layout.channels;
}

static void expand_indices(const struct bitmap_reader *reader, uint8_t *to, const uint8_t *from) {
    const struct bitmap *bitmap = &reader->bitmap;
    const int channels = reader->rows.shape.layout.channels;
    for (int64_t x = 0; x < bitmap->width; x += PIECE_PIXELS) {
        uint8_t unpacked[PIECE_PIXELS];
        const uint8_t *indices = from + x * bitmap->bits / 8;
        const int64_t count = min64(PIECE_PIXELS, bitmap->width - x);
        if (bitmap->bits < 8)
            unpack_samples(unpacked, indices, count, bitmap->bits);
        look_up_colours(&bitmap->palette, channels, to + x * channels,
                        bitmap->bits < 8 ? unpacked : indices, count, reader->warnings);
    }
    for (int64_t x = 0, end = reader->whitens ? bitmap->width : 0; x < end; x++)
        to[x] = to[x] == 1 ? UINT8_MAX : 0;
}

static void mirror(uint8_t *row, int64_t width, int size) {
    for (uint8_t *left = row, *right = row + (width - 1) * size; left < right;
         left += size, right -= size) {
        uint8_t pixel[MAX_CHANNELS * sizeof(uint16_t)];
        memcpy(pixel, left, (size_t)size);
        memcpy(left, right, (size_t)size);
        memcpy(right, pixel, (size_t)size);
    }
}

static void expand_row(const struct bitmap_reader *reader, uint8_t *to, const uint8_t *from) {
    const struct bitmap *bitmap = &reader->bitmap;
    const struct layout layout = reader->rows.shape.layout;
    if (bitmap->palette.count > 0)
        expand_indices(reader, to, from);
    else if (is_plain(bitmap, layout))
        memcpy(to, from, (size_t)row_bytes(reader->rows.shape));
    else if (is_bgr(bitmap))
        expand_bgr(bitmap->bits / 8, layout.channels, to, from, bitmap->width);
    else
        expand_fields(bitmap, layout, to, from);
    for (int64_t x = 1; reader->opaque && x <= bitmap->width; x++)
        store_sample(to, x * layout.channels - 1, layout.type, layout.white);
    if (bitmap->right_to_left)
        mirror(to, bitmap->width, pixel_bytes(layout));
}

/* Whether any pixel has other than `bits` under the mask. */
static bool any_differs(const struct bitmap_reader *reader, uint32_t mask, uint32_t bits) {
    const struct bitmap *bitmap = &reader->bitmap;
    for (int64_t y = 0; y < bitmap->height; y++)
        for (int64_t x = 0; x < bitmap->width; x++)
            if ((load_pixel(bitmap, reader->stored + y * bitmap->pitch, x) & mask) != bits)
                return true;
    return false;
}

static void judge_alpha(struct bitmap_reader *reader) {
    const struct bitmap *bitmap = &reader->bitmap;
    const int channels = count_channels(bitmap);
    const uint32_t spare = 0xff000000;
    if (channels > 0 && has_alpha(channels))
        reader->opaque =
            bitmap->alpha == ALPHA_OPAQUE || (bitmap->alpha == ALPHA_UNLESS_BLANK &&
                                              !any_differs(reader, bitmap->masks[channels - 1], 0));
    else if (bitmap->bits == 32 && is_bgr(bitmap) && any_differs(reader, spare, 0) &&
             any_differs(reader, spare, spare))
        warning_add(reader->warnings, "undeclared alpha",
                    "the pixels' fourth byte looks like alpha, but the header declares no alpha, "
                    "so it is left out");
}

static bool start_reading(struct bitmap_reader *reader, cuimg_error *error) {
    const struct bitmap *bitmap = &reader->bitmap;
    if (bitmap->decompress) {
        reader->decompressed =
            allocate_zeroed((size_t)bitmap->height, (size_t)bitmap->pitch, error);
        if (!reader->decompressed ||
            !bitmap->decompress(bitmap, reader->file, reader->decompressed, error))
            return false;
    }
    reader->stored = bitmap->decompress ? reader->decompressed : reader->file.data + bitmap->offset;
    judge_alpha(reader);
    return true;
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct bitmap_reader *reader = (struct bitmap_reader *)source;
    const struct bitmap *bitmap = &reader->bitmap;
    if (!reader->stored && !start_reading(reader, error))
        return false;
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        const int64_t row = bitmap->top_down ? y : bitmap->height - 1 - y;
        expand_row(reader, view_row(band, y), reader->stored + row * bitmap->pitch);
    }
    return true;
}

static void close_rows(struct row_source *source) {
    free(((struct bitmap_reader *)source)->decompressed);
    free(source);
}

/* Whether entry i is the opaque gray i times `step`. That is how these formats store gray. */
static bool is_ramp(const struct palette *palette, int step) {
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            if (palette->rgba[i][c] != i * step)
                return false;
    return palette->alpha_count == 0;
}

static struct layout choose_layout(struct bitmap_reader *reader, struct decoder *decoder,
                                   const struct read_options *options) {
    const struct bitmap *bitmap = &reader->bitmap;
    const struct palette *palette = &bitmap->palette;
    if (palette->count == 0) {
        for (int c = 0; c < MAX_CHANNELS; c++)
            decoder->stored_bits =
                (int)max64(decoder->stored_bits, __builtin_popcount(bitmap->masks[c]));
        return make_layout(count_channels(bitmap),
                           decoder->stored_bits > 8 ? SAMPLE_U16 : SAMPLE_U8);
    }
    decoder->stored_bits = bitmap->bits;
    const bool bilevel = bitmap->bits == 1 && palette->count == 2 && is_ramp(palette, UINT8_MAX);
    decoder->bilevel = reader->whitens = bilevel && !options->labels;
    const bool gray = bilevel || is_ramp(palette, 1);
    return make_layout(gray ? 1 : adopt_palette(decoder, palette, options), SAMPLE_U8);
}

bool open_bitmap(struct decoder *decoder, const struct bitmap *bitmap, struct input *input,
                 const struct read_options *options, cuimg_error *error) {
    if (!check_dimensions(bitmap->width, bitmap->height, options->max_pixels, error))
        return false;
    struct bitmap_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    *reader = (struct bitmap_reader){.rows = {.read = read_rows, .close = close_rows},
                                     .bitmap = *bitmap,
                                     .warnings = options->warnings};
    decoder->rows = &reader->rows;
    const struct shape shape = {bitmap->width, bitmap->height,
                                choose_layout(reader, decoder, options)};
    reader->rows.shape = shape;
    decoder->metadata.width = shape.width;
    decoder->metadata.height = shape.height;
    decoder->held_bytes = bitmap->decompress ? (uint64_t)(bitmap->pitch * shape.height) : 0;
    /* Some writers do not pad the last row. */
    const int64_t needed = bitmap->decompress ? bitmap->least_bytes
                                              : bitmap->pitch * (shape.height - 1) +
                                                    ceil_div(shape.width * bitmap->bits, 8);
    const size_t present = bitmap->offset < input->size ? input->size - bitmap->offset : 0;
    if (!check_not_truncated(shape, needed, present, error) ||
        !load_rest(decoder, shape, input, options, error))
        return false;
    reader->file = input->loaded;
    return metadata_finish(&decoder->metadata, options->warnings, error);
}
