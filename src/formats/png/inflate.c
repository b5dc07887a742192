#include "formats/png/inflate.h"

#include <isa-l/igzip_lib.h>

#include "formats/raster.h"

enum { PIECE_BYTES = 16 << 10, ZLIB_HEADER_BYTES = 2, ADLER_BYTES = 4 };

/* A zlib stream: some bytes, and then the data of a run of chunks. */
struct stream {
    struct bytes first, chunks;
};

/* ISA-L is given raw DEFLATE: on aarch64, before version 2.32, its zlib mode finds a wrong checksum
 * in some valid streams. */
struct inflater {
    struct stream stream;
    struct bytes chunks; /* those that are not begun */
    size_t given;        /* bytes of the stream so far, the header included */
    uint32_t adler;
    struct inflate_state state;
};

struct scanlines {
    struct row_source rows;
    struct inflater inflater;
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

static void give(struct inflater *inflater, struct bytes data) {
    const size_t header_left = (size_t)max64(ZLIB_HEADER_BYTES - (int64_t)inflater->given, 0);
    inflater->given += data.size;
    data = bytes_after(data, header_left);
    inflater->state.next_in = (uint8_t *)data.data;
    inflater->state.avail_in = (uint32_t)data.size;
}

static void start(struct inflater *inflater, struct stream stream) {
    inflater->stream = stream;
    inflater->chunks = stream.chunks;
    inflater->given = 0;
    inflater->adler = 1;
    isal_inflate_init(&inflater->state);
    give(inflater, stream.first);
}

static bool is_finished(const struct inflater *inflater) {
    return inflater->state.block_state == ISAL_BLOCK_FINISH;
}

static bool refuse_cut(cuimg_error *error) {
    return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the compressed data ends too soon");
}

static bool next_chunk(struct inflater *inflater, cuimg_error *error) {
    struct png_chunk chunk;
    if (inflater->chunks.size == 0)
        return refuse_cut(error);
    if (!take_chunk(&inflater->chunks, &chunk, error) || !check_chunk_crc(&chunk, error))
        return false;
    give(inflater, chunk.data);
    return true;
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
    if (!peek(stream, deflate_end, ADLER_BYTES, &number))
        return refuse_cut(error);
    return number == adler ||
           fail(error, CUIMG_ERROR_CORRUPT, "the compressed data fails its checksum");
}

/* For a finished inflater. Checks the chunks that are left, the header and the Adler-32. */
static bool check_wrapping(struct inflater *inflater, cuimg_error *error) {
    const struct inflate_state *state = &inflater->state;
    const size_t deflate_end =
        inflater->given - state->avail_in - (size_t)state->read_in_length / 8;
    while (inflater->chunks.size > 0)
        if (!next_chunk(inflater, error))
            return false;
    return check_ends(inflater->stream, deflate_end, inflater->adler, error);
}

static const char *describe(int status) {
    switch (status) {
    case ISAL_INVALID_BLOCK:
        return "has a corrupt block header";
    case ISAL_INVALID_LOOKBACK:
        return "refers to bytes before its start";
    default:
        return "has a corrupt code";
    }
}

/* Sets *made, which is below `size` only where the stream has ended. */
static bool inflate_some(struct inflater *inflater, uint8_t *to, size_t size, size_t *made,
                         cuimg_error *error) {
    struct inflate_state *state = &inflater->state;
    for (*made = 0; *made < size && !is_finished(inflater);) {
        state->next_out = to + *made;
        state->avail_out = (uint32_t)min64((int64_t)(size - *made), INT32_MAX);
        const int status = isal_inflate(state);
        if (status != ISAL_DECOMP_OK)
            return fail(error, CUIMG_ERROR_CORRUPT, "the compressed data %s", describe(status));
        const size_t count = (size_t)(state->next_out - to) - *made;
        inflater->adler = isal_adler32(inflater->adler, to + *made, count);
        *made += count;
        if (is_finished(inflater))
            return check_wrapping(inflater, error);
        const bool starved = state->avail_out > 0 && state->avail_in == 0;
        if (starved && !next_chunk(inflater, error))
            return false;
    }
    return true;
}

bool inflate_chunk(struct buffer *unpacked, const struct png_chunk *chunk, struct bytes packed,
                   cuimg_error *error) {
    struct inflater *inflater = allocate(1, sizeof *inflater, error);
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
static bool finish(struct inflater *inflater, cuimg_error *error) {
    uint8_t spare[PIECE_BYTES];
    size_t made;
    while (!is_finished(inflater))
        if (!inflate_some(inflater, spare, sizeof spare, &made, error))
            return false;
    return true;
}

static bool read_scanlines(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct inflater *inflater = &((struct scanlines *)source)->inflater;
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

bool is_wrapped_soundly(const struct png_file *png, size_t deflate_end, uint32_t adler) {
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
    struct inflater inflater;
    bool begun;
    uint8_t chunk[CHUNK_OVERHEAD + ZLIB_HEADER_BYTES + STORED_HEADER_BYTES + STORED_BYTES +
                  ADLER_BYTES];
};

struct stored_chunks *stored_chunks_open(const struct png_file *png, cuimg_error *error) {
    struct stored_chunks *chunks = allocate_zeroed(1, sizeof *chunks, error);
    if (chunks)
        start(&chunks->inflater, pixel_stream(png));
    return chunks;
}

bool stored_chunks_next(struct stored_chunks *chunks, struct bytes *chunk, cuimg_error *error) {
    struct inflater *inflater = &chunks->inflater;
    *chunk = (struct bytes){chunks->chunk, 0};
    if (is_finished(inflater))
        return true;
    uint8_t *const type = chunks->chunk + CHUNK_FIELD_BYTES, *const data = type + CHUNK_FIELD_BYTES;
    uint8_t *const block = data + (chunks->begun ? 0 : ZLIB_HEADER_BYTES);
    size_t made;
    if (!inflate_some(inflater, block + STORED_HEADER_BYTES, STORED_BYTES, &made, error))
        return false;
    uint8_t *const end = block + STORED_HEADER_BYTES + made;
    const size_t length = (size_t)(end - data) + (is_finished(inflater) ? ADLER_BYTES : 0);
    store_big_endian(chunks->chunk, (uint32_t)length, CHUNK_FIELD_BYTES);
    memcpy(type, "IDAT", CHUNK_FIELD_BYTES);
    store_big_endian(data, PLAIN_ZLIB_HEADER, (int)(block - data));
    block[0] = is_finished(inflater);
    store_integer(block + 1, (uint32_t)(made | ~made << 16), STORED_HEADER_BYTES - 1, false);
    store_big_endian(end, inflater->adler, ADLER_BYTES);
    chunks->begun = true;
    chunk->size = CHUNK_OVERHEAD + length;
    return true;
}

bool stored_chunks_finish(struct stored_chunks *chunks, cuimg_error *error) {
    return finish(&chunks->inflater, error);
}
