#include "formats/png/reader.h"

#include "core/nontemporal.h"
#include "formats/png/expand.h"
#include "formats/png/inflate.h"
#include "formats/png/interlace.h"
#include "formats/png/png.h"
#include "formats/png/unfilter.h"
#include "formats/read_ahead.h"

struct png_reader {
    struct row_source rows;
    struct png_file png;
    const struct pool *pool;
    struct row_source *scanlines; /* NULL for an interlaced file */
    uint8_t *memory;              /* the scanline above the block, then the block */
    struct view block;            /* unfiltered scanlines, each after its filter byte */
    int64_t block_capacity;
};

static bool start_reading(struct png_reader *reader, cuimg_error *error) {
    const struct png_file *png = &reader->png;
    const int64_t pitch = 1 + stored_row_bytes(png);
    reader->block_capacity =
        png->interlaced ? png->height : min64(scanlines_at_once(pitch), png->height);
    reader->memory = allocate((size_t)reader->block_capacity + 1, (size_t)pitch, error);
    if (!reader->memory)
        return false;
    memset(reader->memory, 0, (size_t)pitch);
    reader->block = (struct view){reader->memory + pitch, pitch, pitch, png->height, {0, 0}};
    if (png->interlaced)
        return true;
    struct row_source *scanlines = inflate_scanlines(png, pitch, png->height, error);
    reader->scanlines = scanlines ? read_ahead(scanlines, reader->pool, error) : NULL;
    return reader->scanlines;
}

static bool next_block(struct png_reader *reader, cuimg_error *error) {
    const struct png_file *png = &reader->png;
    struct view *block = &reader->block;
    const int64_t first = block->rows.end;
    if (first > 0)
        memcpy(reader->memory, view_row(block, first - 1), (size_t)block->pitch);
    else if (!start_reading(reader, error))
        return false;
    block->rows = make_rows(first, min64(first + reader->block_capacity, png->height));
    if (png->interlaced)
        return read_interlaced(png, block->data + 1, block->pitch, reader->pool, error);
    return reader->scanlines->read(reader->scanlines, block, error) &&
           unfilter_scanlines(block, (int)ceil_div(pixel_bits(png), 8), error);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct png_reader *reader = (struct png_reader *)source;
    for (int64_t y = band->rows.first; y < band->rows.end; y++)
        if ((y == reader->block.rows.end && !next_block(reader, error)) ||
            !expand_row(&reader->png, source->shape.layout, view_row(band, y),
                        view_row(&reader->block, y) + 1, error))
            return false;
    return true;
}

static void close_rows(struct row_source *source) {
    struct png_reader *reader = (struct png_reader *)source;
    rows_close(reader->scanlines);
    free(reader->memory);
    free(reader);
}

bool open_png(struct decoder *decoder, struct bytes file, const struct read_options *options,
              struct pool *pool, cuimg_error *error) {
    struct png_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    *reader = (struct png_reader){.rows = {.read = read_rows, .close = close_rows}, .pool = pool};
    decoder->rows = &reader->rows;
    const struct png_file *png = &reader->png;
    if (!parse_png(&reader->png, &decoder->metadata, file, options, error))
        return false;
    reader->rows.shape =
        (struct shape){png->width, png->height, expanded_layout(png, options->keep_indices)};
    decoder->stored_bits = png->depth;
    decoder->indexed = png->indexed;
    if (png->interlaced)
        decoder->held_bytes = (uint64_t)(png->height * stored_row_bytes(png));
    if (png->indexed && options->keep_indices)
        decoder->metadata.palette = png->palette;
    return true;
}

static const struct png_file *file_of(const struct decoder *decoder) {
    return &((const struct png_reader *)decoder->rows)->png;
}

size_t png_plain_stream_size(const struct decoder *decoder) {
    if (decoder->format != &png_format)
        return 0;
    const struct png_file *png = file_of(decoder);
    const bool plain = !png->interlaced && stores_plain_samples(png, decoder->rows->shape.layout);
    return plain ? png->stream_size : 0;
}

bool png_copy_plain_stream(const struct decoder *decoder, uint8_t *stream, cuimg_error *error) {
    struct chunk chunk;
    for (struct bytes rest = file_of(decoder)->pixel_chunks; rest.size > 0;) {
        if (!take_chunk(&rest, &chunk, error) || !check_chunk_crc(&chunk, error))
            return false;
        stream = copy_nontemporal(stream, chunk.data);
    }
    return true;
}
