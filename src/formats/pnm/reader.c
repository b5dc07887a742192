#include "formats/pnm/reader.h"

#include <inttypes.h>

#include "core/vectorise.h"
#include "formats/admission.h"
#include "formats/bytes.h"
#include "formats/metadata/comments.h"
#include "formats/pnm/text.h"
#include "formats/raster.h"
#include "formats/refusals.h"
#include "formats/samples.h"

enum { MAGIC_BYTES = 2 };

struct pnm_reader {
    struct row_source rows;
    bool plain, bitmap;
    uint8_t bit_white;    /* what a white pixel of a bitmap becomes */
    struct pnm_text text; /* at the raster, once the header is read */
};

/* Windows PowerShell, for one, saves text so. */
static bool is_utf16_pnm(struct bytes start) {
    return (take_prefix(&start, LITERAL_BYTES("\xff\xfeP\0")) ||
            take_prefix(&start, LITERAL_BYTES("\xfe\xff\0P\0"))) &&
           start.size > 0 && start.data[0] >= '1' && start.data[0] <= '6';
}

bool has_pnm_signature(struct bytes start) {
    if (start.size <= MAGIC_BYTES)
        return false;
    struct pnm_text text = pnm_text(start);
    const uint8_t *magic = text.next;
    if (text.end - magic <= MAGIC_BYTES || magic[0] != 'P' || magic[1] < '1' || magic[1] > '6')
        return is_utf16_pnm(start);
    /* Other text may start with P1 too, but goes on with neither a number nor a comment. */
    text.next += MAGIC_BYTES;
    return (find_pnm_digit(&text) || text.next == text.end) && text.next > magic + MAGIC_BYTES;
}

/* In a bitmap 1 is black. */
static uint8_t bit_to_gray(uint32_t bit, uint8_t white) {
    return (uint8_t)(bit - 1) & white;
}

static bool read_plain_row(struct pnm_reader *reader, uint8_t *row, cuimg_error *error) {
    const struct shape shape = reader->rows.shape;
    for (int64_t i = 0; i < shape.width * shape.layout.channels; i++) {
        uint32_t value;
        if (reader->bitmap
                ? !take_pnm_bit(&reader->text, &value, error)
                : !take_pnm_number(&reader->text, "a sample", shape.layout.white, &value, error))
            return false;
        if (shape.layout.type == SAMPLE_U16)
            ((uint16_t *)row)[i] = (uint16_t)value;
        else
            row[i] = reader->bitmap ? bit_to_gray(value, reader->bit_white) : (uint8_t)value;
    }
    return true;
}

static bool read_plain(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct pnm_reader *reader = (struct pnm_reader *)source;
    for (int64_t y = band->rows.first; y < band->rows.end; y++)
        if (!read_plain_row(reader, view_row(band, y), error))
            return false;
    if (band->rows.end == band->height && find_pnm_digit(&reader->text) && reader->text.saw_comma)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "there are more samples than the header says; is a comma within a number?");
    return true;
}

VECTORISED static void read_bitmap_row(uint8_t *row, const uint8_t *stored, int64_t width,
                                       uint8_t white) {
    unpack_samples(row, stored, width, 1);
    for (int64_t x = 0; x < width; x++)
        row[x] = bit_to_gray(row[x], white);
}

static int64_t binary_row_bytes(const struct pnm_reader *reader) {
    return reader->bitmap ? ceil_div(reader->rows.shape.width, 8) : row_bytes(reader->rows.shape);
}

static bool read_binary(struct row_source *source, const struct view *band, cuimg_error *error) {
    const struct pnm_reader *reader = (struct pnm_reader *)source;
    const struct layout layout = source->shape.layout;
    const int64_t count = band->width * layout.channels;
    for (int64_t y = band->rows.first; y < band->rows.end; y++) {
        const uint8_t *stored = reader->text.next + y * binary_row_bytes(reader);
        uint8_t *row = view_row(band, y);
        if (reader->bitmap)
            read_bitmap_row(row, stored, count, reader->bit_white);
        else if (layout.type == SAMPLE_U16)
            swap_samples(row, stored, count);
        else
            memcpy(row, stored, (size_t)count);
        if (layout.white < full_white(layout.type) &&
            largest_sample(row, count, layout.type) > layout.white)
            return fail(error, CUIMG_ERROR_CORRUPT,
                        "row %" PRId64 " has a sample over the maxval of %" PRIu32, y,
                        layout.white);
    }
    return true;
}

static bool read_header(struct pnm_reader *reader, uint64_t max_pixels, cuimg_error *error) {
    struct pnm_text *text = &reader->text;
    const uint8_t kind = text->next[1];
    text->next += MAGIC_BYTES;
    reader->plain = kind <= '3';
    reader->bitmap = kind == '1' || kind == '4';
    uint32_t width, height, maxval = UINT8_MAX;
    if (!take_pnm_number(text, "the width", MAX_SIDE, &width, error) ||
        !take_pnm_number(text, "the height", MAX_SIDE, &height, error) ||
        !(reader->bitmap || take_pnm_number(text, "the maxval", UINT16_MAX, &maxval, error)))
        return false;
    if (maxval == 0)
        return fail(error, CUIMG_ERROR_CORRUPT, "the maxval is 0");
    const struct layout layout = {kind == '3' || kind == '6' ? 3 : 1,
                                  maxval > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, maxval};
    reader->rows.shape = (struct shape){width, height, layout};
    return check_dimensions(width, height, max_pixels, error);
}

/* Offsets in the file, of which only the start may be loaded. */
static size_t offset_of(const struct pnm_text *text, const struct input *input) {
    return (size_t)(text->next - input->loaded.data);
}

static size_t bytes_left(const struct pnm_text *text, const struct input *input) {
    return input->size - offset_of(text, input);
}

static int64_t least_raster_bytes(const struct pnm_reader *reader) {
    const struct shape shape = reader->rows.shape;
    const int64_t samples = shape.width * shape.height * shape.layout.channels;
    if (reader->plain)
        return reader->bitmap ? samples : 2 * samples;
    return binary_row_bytes(reader) * shape.height;
}

/* One byte ends the header, since a pixel may look like a second. An LF after a CR belongs to the
 * header if it is the file's one spare byte, or if there are more and the other lines end so. */
static bool find_binary_raster(struct pnm_reader *reader, const uint8_t *magic,
                               const struct input *input, cuimg_error *error) {
    struct pnm_text *text = &reader->text;
    skip_pnm_comment(text);
    const struct bytes header = {magic, (size_t)(text->next - magic)};
    const struct bytes rest = bytes_after(input->loaded, offset_of(text, input));
    const struct bytes crlf = LITERAL_BYTES("\r\n");
    if (rest.size > 0 && !is_pnm_space(*text->next++))
        return fail(error, CUIMG_ERROR_CORRUPT, "the header does not end in white space");
    const int64_t spare = (int64_t)bytes_left(text, input) - least_raster_bytes(reader);
    if (starts_with(rest, crlf) && (spare == 1 || (spare > 1 && contains(header, crlf))))
        text->next++;
    return true;
}

/* `header` has been read, so each '#' in it starts a comment. */
static bool keep_comments(struct pnm_text header, struct metadata *metadata, cuimg_error *error) {
    while ((header.next = memchr(header.next, '#', (size_t)(header.end - header.next)))) {
        const uint8_t *start = header.next + 1;
        skip_pnm_comment(&header);
        struct comment comment = {.text = bytes_between(start, header.next)};
        take_prefix(&comment.text, LITERAL_BYTES(" "));
        if (!comment_add(&metadata->comments, comment, error))
            return false;
    }
    return true;
}

static bool judge_header(struct pnm_reader *reader, struct decoder *decoder,
                         const struct input *input, uint64_t max_pixels, cuimg_error *error) {
    struct pnm_text *text = &reader->text;
    const uint8_t *magic = text->next;
    const bool ok = read_header(reader, max_pixels, error) &&
                    (reader->plain || find_binary_raster(reader, magic, input, error));
    decoder->header_cut = text->next == text->end && !input_is_loaded(input);
    return ok && !decoder->header_cut &&
           check_not_truncated(reader->rows.shape, least_raster_bytes(reader),
                               bytes_left(text, input), error) &&
           keep_comments((struct pnm_text){.next = magic, .end = text->next}, &decoder->metadata,
                         error);
}

/* The file from `offset` on. Lines are counted from its start. */
static struct pnm_text text_at(const struct input *input, size_t offset) {
    struct pnm_text text = pnm_text(bytes_after(input->loaded, offset));
    text.start = input->loaded.data;
    return text;
}

/* Netpbm's tools write a sequence by putting files end to end. `text` is at a plain raster, or
 * after a binary one. */
static uint64_t find_next_page(struct pnm_text text, const struct input *input) {
    if (!memchr(text.next, 'P', (size_t)(text.end - text.next)))
        return 0;
    while (find_pnm_digit(&text))
        text.next++;
    const size_t offset = offset_of(&text, input);
    return has_pnm_signature(bytes_after(input->loaded, offset)) ? offset : 0;
}

/* Loads the file, and finds the raster again and what follows it. */
static bool load_page(struct pnm_reader *reader, struct decoder *decoder, struct input *input,
                      const struct read_options *options, cuimg_error *error) {
    const size_t raster = offset_of(&reader->text, input);
    const size_t after = raster + (reader->plain ? 0 : (size_t)least_raster_bytes(reader));
    const bool may_go_on = after + MAGIC_BYTES < input->size;
    if (!load_rest(decoder, reader->rows.shape, input, options, error) ||
        (may_go_on && !load_for_header(input, error)))
        return false;
    reader->text.start = input->loaded.data;
    reader->text.next = input->loaded.data + raster;
    reader->text.end = input->loaded.data + input->loaded.size;
    if (may_go_on)
        decoder->next_page = find_next_page(text_at(input, after), input);
    return check_pages(decoder, options, error);
}

bool open_pnm(struct decoder *decoder, struct input *input, const struct read_options *options,
              struct pool *pool, cuimg_error *error) {
    if (options->page > 0 && !load_for_header(input, error))
        return false;
    if (is_utf16_pnm(bytes_after(input->loaded, options->page)))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "this PNM file was saved as UTF-16 text; save it as ASCII or UTF-8");
    struct pnm_reader reader = {.rows.close = free_rows,
                                .bit_white = options->labels ? 1 : UINT8_MAX,
                                .text = text_at(input, options->page)};
    if (!judge_header(&reader, decoder, input, options->max_pixels, error) ||
        !load_page(&reader, decoder, input, options, error))
        return false;
    const struct shape shape = reader.rows.shape;
    decoder->stored_bits = reader.bitmap ? 1 : 32 - __builtin_clz(shape.layout.white);
    decoder->bilevel = reader.bitmap && !options->labels;
    if (!reader.plain && !reader.bitmap && shape.layout.white == UINT8_MAX) {
        decoder->rows = raster_rows(shape, reader.text.next, error);
        return decoder->rows;
    }
    reader.rows.read = reader.plain ? read_plain : read_binary;
    decoder->rows = allocate(1, sizeof reader, error);
    return decoder->rows && memcpy(decoder->rows, &reader, sizeof reader);
}
