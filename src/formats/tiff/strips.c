/* Stores each band's rows in a batch of strips, and compresses and writes the batch when it is
 * full. The strips' size does not depend on the threads, so neither do the file's bytes. */
#include "formats/tiff/strips.h"

#include <stdatomic.h>

#include "formats/png/encode_chunk.h"
#include "formats/samples.h"
#include "formats/tiff/predictor.h"

enum {
    DEFLATE_STRIP_BYTES = 2 * MAX_CHUNK_BYTES,
    /* Programs for documents expect a page to be one strip. This is A4 at 600 dots an inch. */
    GROUP_4_STRIP_BYTES = 4608 << 10,
    STRIPS_PER_THREAD = 2,
    BATCH_BYTES = 128 << 20,
    SHARE_BYTES = 64 << 10,
};

struct strip {
    struct buffer compressed;
    cuimg_error error;
};

struct strip_writer {
    const struct tiff_builder *builder;
    struct shape shape;
    struct strip_coding coding;
    struct pool *pool;
    int64_t line_bytes;
    struct strip_list list;

    int64_t batch_strips, first_strip;
    int64_t pitch; /* from one strip of the batch to the next, each between two margins */
    uint8_t *stored;
    struct strip *strips;
    struct chunk_workspace *workspaces;
    struct view band; /* that is being stored */
    atomic_bool not_finite;
};

static uint8_t *stored_strip(const struct strip_writer *writer, int64_t index) {
    return writer->stored + STREAM_MARGIN + index * writer->pitch;
}

static void store_row(struct strip_writer *writer, uint8_t *to, const uint8_t *row) {
    const struct strip_coding *coding = &writer->coding;
    const struct shape shape = writer->shape;
    if (coding->expanded) {
        for (int64_t x = 0; x < shape.width; x++)
            memcpy(to + 4 * x, coding->expanded->rgba[row[x]], 4);
    } else if (coding->bits == 1) {
        pack_lowest_bits(to, row, shape.width);
        for (int64_t i = 0; coding->inverted && i < writer->line_bytes; i++)
            to[i] ^= UINT8_MAX;
    } else if (coding->predictor == PREDICTOR_HORIZONTAL) {
        difference_row(to, row, shape);
    } else {
        memcpy(to, row, (size_t)writer->line_bytes);
        if (coding->must_be_finite &&
            !are_finite((const float *)row, shape.width * shape.layout.channels))
            writer->not_finite = true;
    }
}

static int64_t share_rows(const struct strip_writer *writer) {
    return ceil_div(SHARE_BYTES, row_bytes(writer->shape));
}

static void store_share(void *context, int64_t index, int slot) {
    struct strip_writer *writer = context;
    const int64_t first = writer->band.rows.first + index * share_rows(writer);
    for (int64_t y = first; y < min64(first + share_rows(writer), writer->band.rows.end); y++)
        store_row(writer,
                  stored_strip(writer, y / writer->list.rows_each - writer->first_strip) +
                      y % writer->list.rows_each * writer->line_bytes,
                  view_row(&writer->band, y));
}

/* libtiff codes the strip as a picture of its own, whose header is then dropped. */
static bool code_group_4(struct buffer *to, uint8_t *lines, int64_t size, int64_t width,
                         int64_t height, cuimg_error *error) {
    struct libtiff libtiff;
    if (!libtiff_create(&libtiff, to, COMPRESSION_CCITTFAX4, error))
        return false;
    to->size = 0;
    TIFF *tiff = libtiff_begin(&libtiff);
    const bool coded = TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)width) &&
                       TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)height) &&

                       TIFFWriteEncodedStrip(tiff, 0, lines, size) == size;
    const bool ok = libtiff_end(&libtiff, coded, error);
    libtiff_close(&libtiff);
    return ok;
}

static void compress_strip(void *context, int64_t index, int slot) {
    const struct strip_writer *writer = context;
    struct strip *strip = &writer->strips[index];
    const int64_t top = (writer->first_strip + index) * writer->list.rows_each;
    const int64_t rows = min64(writer->list.rows_each, writer->shape.height - top);
    const int64_t size = rows * writer->line_bytes;
    uint8_t *lines = stored_strip(writer, index);
    strip->compressed.size = 0;
    if (writer->coding.compression == COMPRESSION_CCITTFAX4)
        code_group_4(&strip->compressed, lines, size, writer->shape.width, rows, &strip->error);
    else
        deflate_stream(&strip->compressed, lines, size, &writer->workspaces[slot], &strip->error);
}

static bool write_batch(struct strip_writer *writer, cuimg_error *error) {
    const int64_t count = min64(writer->batch_strips, writer->list.count - writer->first_strip);
    pool_for(writer->pool, count, compress_strip, writer);
    for (const struct strip *strip = writer->strips; strip < writer->strips + count; strip++) {
        if (strip->error.status != CUIMG_OK) {
            *error = strip->error;
            return false;
        }
        writer->list.offsets[writer->first_strip] = writer->builder->written->size;
        writer->list.sizes[writer->first_strip++] = strip->compressed.size;
        if (!put_bytes(writer->builder, buffer_bytes(&strip->compressed), error))
            return false;
    }
    return true;
}

static bool take_band(void *context, const struct view *band, cuimg_error *error) {
    struct strip_writer *writer = context;
    for (int64_t y = band->rows.first; y < band->rows.end; y = writer->band.rows.end) {
        const int64_t batch_end = min64(
            (writer->first_strip + writer->batch_strips) * writer->list.rows_each, band->height);
        writer->band = view_band(band, make_rows(y, min64(batch_end, band->rows.end)));
        pool_for(writer->pool, ceil_div(row_count(writer->band.rows), share_rows(writer)),
                 store_share, writer);
        if (writer->not_finite)
            return fail(error, CUIMG_ERROR_UNSUPPORTED,
                        "the result has a sample beyond the range of float32");
        if (writer->band.rows.end == batch_end && !write_batch(writer, error))
            return false;
    }
    return true;
}

static bool start_writing(struct strip_writer *writer, cuimg_error *error) {
    const struct shape shape = writer->shape;
    const bool deflates = writer->coding.compression == COMPRESSION_ADOBE_DEFLATE;
    const int threads = pool_threads(writer->pool);
    const int channels = writer->coding.expanded ? MAX_CHANNELS : shape.layout.channels;
    writer->line_bytes = ceil_div(shape.width * channels * writer->coding.bits, 8);
    writer->list.rows_each =
        clamp64((deflates ? DEFLATE_STRIP_BYTES : GROUP_4_STRIP_BYTES) / writer->line_bytes, 1,
                shape.height);
    writer->list.count = ceil_div(shape.height, writer->list.rows_each);
    writer->pitch =
        round_up(writer->list.rows_each * writer->line_bytes + 2 * STREAM_MARGIN, CACHE_LINE);
    const int64_t wanted = threads == 1 ? 1 : threads * STRIPS_PER_THREAD;
    writer->batch_strips =
        clamp64(min64(wanted, BATCH_BYTES / writer->pitch), 1, writer->list.count);

    const size_t batch = (size_t)writer->batch_strips;
    writer->stored = allocate(batch, (size_t)writer->pitch, error);
    writer->strips = allocate_zeroed(batch, sizeof *writer->strips, error);
    writer->workspaces = allocate(deflates ? (size_t)min64(threads, writer->batch_strips) : 0,
                                  sizeof *writer->workspaces, error);
    writer->list.offsets =
        allocate((size_t)writer->list.count, sizeof *writer->list.offsets, error);
    writer->list.sizes = allocate((size_t)writer->list.count, sizeof *writer->list.sizes, error);
    return writer->stored && writer->strips && writer->workspaces && writer->list.offsets &&
           writer->list.sizes;
}

void strip_list_free(struct strip_list *list) {
    free(list->offsets);
    free(list->sizes);
}

bool write_strips(const struct tiff_builder *builder, struct strip_list *list,
                  struct row_source *rows, struct strip_coding coding, struct pool *pool,
                  cuimg_error *error) {
    struct strip_writer writer = {
        .builder = builder, .shape = rows->shape, .coding = coding, .pool = pool};
    const bool ok =
        start_writing(&writer, error) && rows_for_each_band(rows, pool, take_band, &writer, error);
    for (int64_t i = 0; writer.strips && i < writer.batch_strips; i++)
        buffer_free(&writer.strips[i].compressed);
    free(writer.stored);
    free(writer.strips);
    free(writer.workspaces);
    *list = writer.list;
    return ok;
}

bool move_strips(const struct tiff_builder *builder, struct strip_list *list, struct bytes strips,
                 cuimg_error *error) {
    for (int64_t i = 0; i < list->count; i++)
        list->offsets[i] += builder->written->size;
    return put_bytes(builder, strips, error);
}

/* Narrows the numbers in place, unless the file has already grown into a BigTIFF. */
static bool put_numbers(const struct tiff_builder *builder, struct buffer *fields, int tag,
                        uint64_t *numbers, size_t count, cuimg_error *error) {
    const int type = builder->written->size > UINT32_MAX ? TIFF_LONG8 : TIFF_LONG;
    const size_t size = (size_t)type_bytes(type);
    uint8_t *bytes = (uint8_t *)numbers;
    for (size_t i = 0; i < count; i++)
        memmove(bytes + i * size, &numbers[i], size);
    return put_field(builder, fields, tag, type, (struct bytes){bytes, count * size}, error);
}

bool put_strip_list(const struct tiff_builder *builder, struct buffer *fields,
                    struct strip_list *list, cuimg_error *error) {
    const size_t count = (size_t)list->count;
    return put_number(builder, fields, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, (uint32_t)list->rows_each,
                      error) &&
           put_numbers(builder, fields, TIFFTAG_STRIPOFFSETS, list->offsets, count, error) &&
           put_numbers(builder, fields, TIFFTAG_STRIPBYTECOUNTS, list->sizes, count, error);
}
