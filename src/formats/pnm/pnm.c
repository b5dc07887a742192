#include "formats/pnm/pnm.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/vectorise.h"
#include "formats/bytes.h"
#include "formats/metadata/comments.h"
#include "formats/pnm/reader.h"
#include "formats/raster.h"
#include "formats/refusals.h"
#include "formats/samples.h"

static bool check_pnm(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_samples_fit("PNM", shape.layout, SAMPLE_U16, error) &&
           check_opaque("PNM", shape.layout, error);
}

static bool check_pgm(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_pnm(shape, options, error) &&
           (shape.layout.channels == 1 ||
            fail(error, CUIMG_ERROR_UNSUPPORTED,
                 "PGM cannot hold colour; add the step gray, or write .ppm"));
}

static bool refuse_shades(cuimg_error *error) {
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "PBM holds only black and white; add the step threshold, or write .png");
}

/* Whether the gray is all black and white shows only as it is written. */
static bool check_pbm(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return (shape.layout.channels == 1 && shape.layout.type == SAMPLE_U8) || refuse_shades(error);
}

VECTORISED static bool pack_bits(uint8_t *restrict to, const uint8_t *restrict from,
                                 struct shape shape, cuimg_error *error) {
    const uint8_t white = (uint8_t)shape.layout.white;
    uint8_t shades = 0;
    for (int64_t x = 0; x < shape.width; x++)
        shades |= from[x] == white ? 0 : from[x];
    const int64_t whole = shape.width / 8;
    for (int64_t i = 0; i < whole; i++) {
        uint8_t byte = 0;
        for (int k = 0; k < 8; k++)
            byte |= from[8 * i + k] ? 0 : 0x80 >> k;
        to[i] = byte;
    }
    for (int k = 0; k < shape.width % 8; k++)
        to[whole] = (k ? to[whole] : 0) | (from[8 * whole + k] ? 0 : 0x80 >> k);
    return !shades || refuse_shades(error);
}

static bool pack_words(uint8_t *to, const uint8_t *from, struct shape shape, cuimg_error *error) {
    swap_samples(to, from, shape.width * shape.layout.channels);
    return true;
}

VECTORISED static bool pack_gray_as_rgb(uint8_t *restrict to, const uint8_t *restrict from,
                                        struct shape shape, cuimg_error *error) {
    if (shape.layout.type == SAMPLE_U8)
        for (int64_t x = 0; x < shape.width; x++)
            to[3 * x] = to[3 * x + 1] = to[3 * x + 2] = from[x];
    else
        for (int64_t i = 0; i < 3 * shape.width; i++)
            store_big_endian(to + 2 * i, ((const uint16_t *)from)[i / 3], 2);
    return true;
}

enum kind { BITMAP = 4, GRAYMAP, PIXMAP };

static bool write_comment(struct bytes text, struct sink *sink, cuimg_error *error) {
    while (text.size > 0) {
        size_t length = 0;
        while (length < text.size && text.data[length] != '\n' && text.data[length] != '\r')
            length++;
        if (length > 0 &&
            !(sink_write(sink, "# ", 2, error) && sink_write(sink, text.data, length, error) &&
              sink_write(sink, "\n", 1, error)))
            return false;
        text = bytes_after(text, length + 1);
    }
    return true;
}

/* Simple readers take only a bare header, so a program's signature alone is not worth a comment. */
static bool write_comments(const struct buffer *comments, struct sink *sink, cuimg_error *error) {
    if (!comments_matter(comments))
        return true;
    struct comment comment;
    for (struct bytes rest = buffer_bytes(comments); take_comment(&rest, &comment);)
        if (!write_comment(without_final_zeros(comment.text), sink, error))
            return false;
    return true;
}

static bool write_header(enum kind kind, struct shape shape, const struct metadata *metadata,
                         struct sink *sink, cuimg_error *error) {
    const char magic[] = {'P', (char)('0' + kind), '\n'};
    char numbers[64];
    int length =
        snprintf(numbers, sizeof numbers, "%" PRId64 " %" PRId64 "\n", shape.width, shape.height);
    if (kind != BITMAP)
        length += snprintf(numbers + length, sizeof numbers - (size_t)length, "%" PRIu32 "\n",
                           shape.layout.white);
    return sink_write(sink, magic, sizeof magic, error) &&
           write_comments(&metadata->comments, sink, error) &&
           sink_write(sink, numbers, (size_t)length, error);
}

static bool write_kind(enum kind kind, struct row_source *rows, const struct metadata *metadata,
                       struct sink *sink, struct pool *pool, cuimg_error *error) {
    const struct shape shape = rows->shape;
    if (!write_header(kind, shape, metadata, sink, error))
        return false;
    if (kind == BITMAP)
        return write_raster(rows, pack_bits, ceil_div(shape.width, 8), sink, pool, error);
    if (kind == PIXMAP && shape.layout.channels == 1)
        return write_raster(rows, pack_gray_as_rgb, 3 * row_bytes(shape), sink, pool, error);
    return write_raster(rows, shape.layout.type == SAMPLE_U16 ? pack_words : NULL, row_bytes(shape),
                        sink, pool, error);
}

static bool write_pnm(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    const bool gray = rows->shape.layout.channels == 1;
    return write_kind(options->bilevel ? BITMAP
                      : gray           ? GRAYMAP
                                       : PIXMAP,
                      rows, metadata, sink, pool, error);
}

static bool write_pbm(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    return write_kind(BITMAP, rows, metadata, sink, pool, error);
}

static bool write_pgm(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    return write_kind(GRAYMAP, rows, metadata, sink, pool, error);
}

static bool write_ppm(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    return write_kind(PIXMAP, rows, metadata, sink, pool, error);
}

static const struct metadata_room ROOM = {.comments = true};

const struct format pnm_format = {.name = "pnm",
                                  .keeps_white = true,
                                  .room = &ROOM,
                                  .has_pages = true,
                                  .recognises = has_pnm_signature,
                                  .open = open_pnm,
                                  .check = check_pnm,
                                  .write = write_pnm};
const struct format pbm_format = {
    .name = "pbm", .room = &ROOM, .check = check_pbm, .write = write_pbm};
const struct format pgm_format = {
    .name = "pgm", .keeps_white = true, .room = &ROOM, .check = check_pgm, .write = write_pgm};
const struct format ppm_format = {
    .name = "ppm", .keeps_white = true, .room = &ROOM, .check = check_pnm, .write = write_ppm};
