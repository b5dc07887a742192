#include "formats/png/inflate.h"

#include <isa-l/igzip_lib.h>

#include "formats/raster.h"

enum { PIECE_BYTES = 16 << 10 };

struct inflater {
    struct bytes chunks; /* those that hold the stream and are not begun */
    struct inflate_state state;
};

struct scanlines {
    struct row_source rows;
    struct inflater inflater;
};

static void start(struct inflater *inflater, struct bytes first, struct bytes chunks) {
    inflater->chunks = chunks;
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_ZLIB;
    inflater->state.next_in = (uint8_t *)first.data;
    inflater->state.avail_in = (uint32_t)first.size;
}

static bool is_finished(const struct inflater *inflater) {
    return inflater->state.block_state == ISAL_BLOCK_FINISH;
}

static bool next_chunk(struct inflater *inflater, cuimg_error *error) {
    struct chunk chunk;
    if (inflater->chunks.size == 0)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the compressed data ends too soon");
    if (!take_chunk(&inflater->chunks, &chunk, error) || !check_chunk_crc(&chunk, error))
        return false;
    inflater->state.next_in = (uint8_t *)chunk.data.data;
    inflater->state.avail_in = (uint32_t)chunk.data.size;
    return true;
}

static const char *describe(int status) {
    switch (status) {
    case ISAL_INCORRECT_CHECKSUM:
        return "fails its checksum";
    case ISAL_INVALID_BLOCK:
        return "has a corrupt block header";
    case ISAL_INVALID_SYMBOL:
        return "has a corrupt code";
    case ISAL_INVALID_LOOKBACK:
        return "refers to bytes before its start";
    default:
        return "has a corrupt zlib header";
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
        *made = (size_t)(state->next_out - to);
        const bool starved = state->avail_out > 0 && state->avail_in == 0 && !is_finished(inflater);
        if (starved && !next_chunk(inflater, error))
            return false;
    }
    return true;
}

bool inflate_chunk(struct buffer *unpacked, const struct chunk *chunk, struct bytes packed,
                   cuimg_error *error) {
    struct inflater *inflater = allocate(1, sizeof *inflater, error);
    if (!inflater)
        return false;
    start(inflater, packed, (struct bytes){0});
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
    while (inflater->chunks.size > 0)
        if (!next_chunk(inflater, error))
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

struct row_source *inflate_scanlines(const struct png_file *png, int64_t width, int64_t height,
                                     cuimg_error *error) {
    struct scanlines *scanlines = allocate(1, sizeof *scanlines, error);
    if (!scanlines)
        return NULL;
    scanlines->rows = (struct row_source){.shape = {width, height, make_layout(1, SAMPLE_U8)},
                                          .read = read_scanlines,
                                          .close = free_rows};
    start(&scanlines->inflater, (struct bytes){png->pixel_chunks.data, 0}, png->pixel_chunks);
    return &scanlines->rows;
}
