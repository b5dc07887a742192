#include "formats/png/reader.h"

#include "core/nontemporal.h"
#include "core/resources.h"
#include "formats/admission.h"
#include "formats/palette.h"
#include "formats/png/expand.h"
#include "formats/png/inflate.h"
#include "formats/png/libpng.h"
#include "formats/png/parallel_scanlines.h"
#include "formats/png/png.h"
#include "formats/png/unfilter.h"
#include "formats/read_ahead.h"

struct png_reader {
    struct row_source rows;
    struct png_file png;
    struct expansion expansion;
    struct pool *pool;
    struct waves waves;
    struct parallel_scanlines *parallel; /* while it supplies the blocks */
    struct row_source *scanlines;        /* NULL for an interlaced file */
    uint8_t *memory;                     /* the scanline above the block, then the block */
    struct view block;                   /* unfiltered scanlines, each after its filter byte */
    int64_t block_capacity;
};

static bool start_reading(struct png_reader *reader, cuimg_error *error) {
    const struct png_file *png = &reader->png;
    const int64_t pitch = scanline_bytes(png);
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

static bool next_serial_block(struct png_reader *reader, cuimg_error *error) {
    const struct png_file *png = &reader->png;
    struct view *block = &reader->block;
    const int64_t first = block->rows.end;
    if (first > 0)
        memcpy(reader->memory, view_row(block, first - 1), (size_t)block->pitch);
    else if (!start_reading(reader, error))
        return false;
    block->rows = make_rows(first, min64(first + reader->block_capacity, png->height));
    if (png->interlaced)
        return libpng_read_interlaced(png, block->data + 1, block->pitch, error);
    return reader->scanlines->read(reader->scanlines, block, error) &&
           unfilter_scanlines(block, filter_step(png), NULL, error);
}

static void stop_parallel(struct png_reader *reader) {
    parallel_scanlines_close(reader->parallel);
    reader->parallel = NULL;
    reader->block.rows = make_rows(0, 0);
}

/* Once a file is declined, the blocks start again from its top. */
static bool next_block(struct png_reader *reader, cuimg_error *error) {
    if (reader->parallel) {
        if (parallel_scanlines_next(reader->parallel, &reader->block))
            return true;
        stop_parallel(reader);
    }
    return next_serial_block(reader, error);
}

struct expanding {
    const struct png_reader *reader;
    struct view band;
    int64_t shares;
};

static void expand_share(void *context, int64_t index, int slot) {
    const struct expanding *job = context;
    const int64_t first = job->band.rows.first, count = row_count(job->band.rows);
    for (int64_t y = first + count * index / job->shares;
         y < first + count * (index + 1) / job->shares; y++)
        expand_row(&job->reader->expansion, view_row(&job->band, y),
                   view_row(&job->reader->block, y) + 1);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct png_reader *reader = (struct png_reader *)source;
    if (band->rows.first == 0)
        reader->parallel = parallel_scanlines_open(&reader->png, reader->waves, reader->pool);
    for (int64_t y = band->rows.first, end; y < band->rows.end; y = end) {
        while (y >= reader->block.rows.end)
            if (!next_block(reader, error))
                return false;
        end = min64(reader->block.rows.end, band->rows.end);
        /* Indices may give a warning, which only one thread can add. */
        struct pool *pool = reader->parallel && !reader->png.indexed ? reader->pool : NULL;
        struct expanding job = {reader, view_band(band, make_rows(y, end)),
                                min64(pool_threads(pool), end - y)};
        pool_for(pool, job.shares, expand_share, &job);
    }
    if (band->rows.end == reader->png.height)
        stop_parallel(reader);
    return true;
}

static void close_rows(struct row_source *source) {
    struct png_reader *reader = (struct png_reader *)source;
    stop_parallel(reader);
    rows_close(reader->scanlines);
    free(reader->memory);
    free(reader);
}

/* Speed is no reason to run short of memory, so the waves get only a small part of it. */
static struct waves affordable_waves(const struct png_reader *reader, struct shape shape,
                                     const struct input *input,
                                     const struct read_options *options) {
    enum { HEADROOM = 4 };
    const struct waves waves = plan_waves(&reader->png, reader->pool);
    if (waves.pieces == 0 || options->reading == READ_HEADER)
        return (struct waves){0};
    const int64_t kept = options->reading == READ_IMAGE ? row_bytes(shape) * shape.height : 0;
    const uint64_t needed =
        input->size + (uint64_t)kept + HEADROOM * parallel_scanlines_bytes(&reader->png, waves);
    return needed <= memory_limit() ? waves : (struct waves){0};
}

/* All of the chunks are needed, since metadata may follow the pixels. */
static bool parse(struct png_reader *reader, struct decoder *decoder, struct input *input,
                  const struct read_options *options, cuimg_error *error) {
    struct png_file *png = &reader->png;
    if (!parse_png_header(png, input, options->max_pixels, error))
        return false;
    const int64_t pitch = scanline_bytes(png);
    reader->block_capacity =
        png->interlaced ? png->height : min64(scanlines_at_once(pitch), png->height);
    /* A tRNS chunk may yet add a channel. */
    const struct shape least = {png->width, png->height, plan_expansion(png, options).layout};
    reader->waves = affordable_waves(reader, least, input, options);
    decoder->held_bytes = (uint64_t)max64((reader->block_capacity + 1) * pitch,
                                          (int64_t)parallel_scanlines_bytes(png, reader->waves));
    return load_rest(decoder, least, input, options, error) && load_for_header(input, error) &&
           parse_png_chunks(png, &decoder->metadata, input->loaded, options, error);
}

bool open_png(struct decoder *decoder, struct input *input, const struct read_options *options,
              struct pool *pool, cuimg_error *error) {
    struct png_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    *reader = (struct png_reader){.rows = {.read = read_rows, .close = close_rows}, .pool = pool};
    decoder->rows = &reader->rows;
    const struct png_file *png = &reader->png;
    if (!parse(reader, decoder, input, options, error))
        return false;
    reader->expansion = plan_expansion(png, options);
    reader->rows.shape = (struct shape){png->width, png->height, reader->expansion.layout};
    decoder->stored_bits = png->depth;
    if (png->indexed)
        adopt_palette(decoder, &png->palette, options);
    else
        decoder->bilevel = png->depth == 1 && !png->has_key && !options->labels;
    return true;
}

static const struct png_reader *reader_of(const struct decoder *decoder) {
    return (const struct png_reader *)decoder->rows;
}

size_t png_plain_stream_size(const struct decoder *decoder) {
    if (decoder->format != &png_format)
        return 0;
    const struct png_reader *reader = reader_of(decoder);
    const bool plain = !reader->png.interlaced && stores_plain_samples(&reader->expansion);
    return plain ? reader->png.stream_size : 0;
}

bool png_copy_plain_stream(const struct decoder *decoder, uint8_t *stream, cuimg_error *error) {
    struct png_chunk chunk;
    for (struct bytes rest = reader_of(decoder)->png.pixel_chunks; rest.size > 0;) {
        if (!take_chunk(&rest, &chunk, error) || !check_chunk_crc(&chunk, error))
            return false;
        stream = copy_nontemporal(stream, chunk.data);
    }
    return true;
}
