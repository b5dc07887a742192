#include "formats/png/inflate.h"

#include "formats/inflater.h"
#include "formats/raster.h"
#include "kernels/png/deflate.h"

enum { PIECE_BYTES = 16 << 10 };

/* A zlib stream: some bytes, and then the data of a run of chunks. */
struct stream {
    struct bytes first, chunks;
};

struct chunk_inflater {
    struct inflater base;
    struct stream stream, rest; /* all of it, and what the inflater has not been given */
};

struct scanlines {
    struct row_source rows;
    struct chunk_inflater inflater;
};

/* The big-endian number at `offset`. False if the stream ends first. */
static bool peek(struct stream stream, size_t offset, int size, uint32_t *number) {
    struct png_chunk chunk = {.data = stream.first};
    cuimg_error unused;
    *number = 0;
    do {
        for (; size > 0 && offset < chunk.data.size; size--)
            *number = *number << 8 | chunk.data.data[offset++];
        offset -= chunk.data.size;
    } while (size > 0 && stream.chunks.size > 0 && take_chunk(&stream.chunks, &chunk, &unused));
    return size == 0;
}

static bool next_piece(struct inflater *base, struct bytes *next, cuimg_error *error) {
    struct stream *rest = &((struct chunk_inflater *)base)->rest;
    struct png_chunk chunk = {.data = rest->first};
    if (rest->first.size + rest->chunks.size == 0)
        return refuse_cut_stream(error);
    if (rest->first.size == 0 &&
        !(take_chunk(&rest->chunks, &chunk, error) && check_chunk_crc(&chunk, error)))
        return false;
    rest->first.size = 0;
    *next = chunk.data;
    return true;
}

static void start(struct chunk_inflater *inflater, struct stream stream) {
    inflater->stream = inflater->rest = stream;
    inflater_start(&inflater->base, next_piece);
}

static bool is_finished(const struct chunk_inflater *inflater) {
    return inflater_is_finished(&inflater->base);
}

/* DEFLATE with a window of up to 32 KiB, no dictionary, and a multiple of 31. */
static bool is_zlib_header(uint32_t header) {
    return (header & 0x8f20) == 0x0800 && header % 31 == 0;
}

static bool check_ends(struct stream stream, size_t deflate_end, uint32_t adler,
                       cuimg_error *error) {
    uint32_t number;
    if (!peek(stream, 0, ZLIB_HEADER_BYTES, &number) || !is_zlib_header(number))
        return fail(error, CUIMG_ERROR_CORRUPT, "the compressed data has a corrupt zlib header");
    return peek(stream, deflate_end, ZLIB_TRAILER_BYTES, &number)
               ? check_adler(number, adler, error)
               : refuse_cut_stream(error);
}

/* At the stream's end, also checks the chunks that are left, the header and the Adler-32. */
static bool inflate_some(struct chunk_inflater *inflater, uint8_t *to, size_t size, size_t *made,
                         cuimg_error *error) {
    struct inflater *base = &inflater->base;
    if (!inflater_read(base, to, size, made, error))
        return false;
    if (!is_finished(inflater))
        return true;
    for (struct bytes unused; inflater->rest.chunks.size > 0;)
        if (!next_piece(base, &unused, error))
            return false;
    return check_ends(inflater->stream, inflater_trailer_offset(base), base->adler, error);
}

bool inflate_chunk(struct buffer *unpacked, const struct png_chunk *chunk, struct bytes packed,
                   cuimg_error *error) {
    struct chunk_inflater *inflater = allocate(1, sizeof *inflater, error);
    if (!inflater)
        return false;
    start(inflater, (struct stream){.first = packed});
    bool ok = true;
    while (ok && !is_finished(inflater)) {
        size_t made = 0;
        ok = buffer_reserve(unpacked, PIECE_BYTES, error) &&
             inflate_some(inflater, unpacked->data + unpacked->size, PIECE_BYTES, &made, error);
        unpacked->size += made;
        if (unpacked->size > MAX_INFLATED_CHUNK_BYTES)
            ok = fail(error, CUIMG_ERROR_LIMIT, "it inflates to over the limit of %d MiB",
                      MAX_INFLATED_CHUNK_BYTES >> 20);
    }
    free(inflater);
    if (!ok)
        error_prefix(error, "the %s chunk", chunk->type);
    return ok;
}

/* Some writers leave spare bytes after the last row. They harm nothing, but checksums cover them.
 */
static bool finish(struct chunk_inflater *inflater, cuimg_error *error) {
    uint8_t spare[PIECE_BYTES];
    size_t made;
    while (!is_finished(inflater))
        if (!inflate_some(inflater, spare, sizeof spare, &made, error))
            return false;
    return true;
}

static bool read_scanlines(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct chunk_inflater *inflater = &((struct scanlines *)source)->inflater;
    const size_t size = (size_t)(row_count(band->rows) * band->width);
    size_t made;
    if (!inflate_some(inflater, band->data, size, &made, error))
        return false;
    if (made < size)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "truncated: the pixel data ends before the last row");
    return band->rows.end < band->height || finish(inflater, error);
}

static struct stream pixel_stream(const struct png_file *png) {
    return (struct stream){{png->pixel_chunks.data, 0}, png->pixel_chunks};
}

bool has_valid_zlib_wrapper(const struct png_file *png, size_t deflate_end, uint32_t adler) {
    return check_ends(pixel_stream(png), deflate_end, adler, &(cuimg_error){0});
}

struct row_source *inflate_scanlines(const struct png_file *png, int64_t width, int64_t height,
                                     cuimg_error *error) {
    struct scanlines *scanlines = allocate(1, sizeof *scanlines, error);
    if (!scanlines)
        return NULL;
    scanlines->rows = (struct row_source){.shape = {width, height, make_layout(1, SAMPLE_U8)},
                                          .read = read_scanlines,
                                          .close = free_rows};
    start(&scanlines->inflater, pixel_stream(png));
    return &scanlines->rows;
}

enum { STORED_HEADER_BYTES = 5, STORED_BYTES = UINT16_MAX, PLAIN_ZLIB_HEADER = 0x7801 };

struct stored_chunks {
    struct chunk_inflater inflater;
    bool begun;
    uint8_t chunk[CHUNK_OVERHEAD + ZLIB_HEADER_BYTES + STORED_HEADER_BYTES + STORED_BYTES +
                  ZLIB_TRAILER_BYTES];
};

struct stored_chunks *stored_chunks_open(const struct png_file *png, cuimg_error *error) {
    struct stored_chunks *chunks = allocate_zeroed(1, sizeof *chunks, error);
    if (chunks)
        start(&chunks->inflater, pixel_stream(png));
    return chunks;
}

bool stored_chunks_next(struct stored_chunks *chunks, struct bytes *chunk, cuimg_error *error) {
    struct chunk_inflater *inflater = &chunks->inflater;
    *chunk = (struct bytes){chunks->chunk, 0};
    if (is_finished(inflater))
        return true;
    uint8_t *const type = chunks->chunk + CHUNK_FIELD_BYTES, *const data = type + CHUNK_FIELD_BYTES;
    uint8_t *const block = data + (chunks->begun ? 0 : ZLIB_HEADER_BYTES);
    size_t made;
    if (!inflate_some(inflater, block + STORED_HEADER_BYTES, STORED_BYTES, &made, error))
        return false;
    uint8_t *const end = block + STORED_HEADER_BYTES + made;
    const size_t length = (size_t)(end - data) + (is_finished(inflater) ? ZLIB_TRAILER_BYTES : 0);
    store_big_endian(chunks->chunk, (uint32_t)length, CHUNK_FIELD_BYTES);
    memcpy(type, "IDAT", CHUNK_FIELD_BYTES);
    store_big_endian(data, PLAIN_ZLIB_HEADER, (int)(block - data));
    block[0] = is_finished(inflater);
    store_integer(block + 1, (uint32_t)(made | ~made << 16), STORED_HEADER_BYTES - 1, false);
    store_big_endian(end, inflater->base.adler, ZLIB_TRAILER_BYTES);
    chunks->begun = true;
    chunk->size = CHUNK_OVERHEAD + length;
    return true;
}

bool stored_chunks_finish(struct stored_chunks *chunks, cuimg_error *error) {
    return finish(&chunks->inflater, error);
}
