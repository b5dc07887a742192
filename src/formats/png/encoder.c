/* Filters each band onto the end of a window on the stream, compresses the chunks that this has
 * completed, and writes them in order. docs/png-encoder.md explains the rules. */
#include "formats/png/encoder.h"

#include <arpa/inet.h>
#include <isa-l/igzip_lib.h>

#include "formats/png/container.h"
#include "formats/png/encode_chunk.h"
#include "formats/png/encode_filter.h"
#include "kernels/png/encoder/adler.h"

enum { CHUNKS_PER_THREAD = 4 };

struct compressed_chunk {
    struct adler_sums adler;
    size_t size;
    uint8_t data[CHUNK_ROOM];
};

struct encoder {
    struct shape shape;
    bool bilevel;
    struct sink *sink;
    struct pool *pool;
    struct chunking chunking;

    uint8_t *row_above;
    struct buffer window;
    int64_t next_chunk;
    size_t next_offset; /* of that chunk in the window, after a margin and its history */
    struct adler_sums adler;

    struct chunk_workspace *workspaces;
    struct compressed_chunk *compressed;
    int64_t chunks_at_once;
};

static void compress_chunk(void *context, int64_t index, int slot) {
    const struct encoder *encoder = context;
    struct compressed_chunk *out = &encoder->compressed[index];
    const struct chunk chunk = chunk_at(&encoder->chunking, encoder->next_chunk + index,
                                        encoder->window.data + encoder->next_offset +
                                            index * encoder->chunking.chunk_size);
    const uint32_t sums = isal_adler32(0, chunk.bytes, (uint64_t)chunk.size);
    out->adler = adler_share(&chunk, (struct adler_sums){sums & 0xffff, sums >> 16});
    out->size = deflate_chunk(&chunk, &encoder->workspaces[slot], out->data);
}

static bool write_next_chunk(struct encoder *encoder, struct compressed_chunk *chunk,
                             cuimg_error *error) {
    encoder->adler.plain += chunk->adler.plain;
    encoder->adler.weighted += chunk->adler.weighted;
    encoder->next_offset += (size_t)encoder->chunking.chunk_size;
    if (++encoder->next_chunk == encoder->chunking.count) {
        const uint32_t adler = htonl(adler_checksum(encoder->adler, encoder->chunking.stream_size));
        memcpy(chunk->data + chunk->size, &adler, ZLIB_TRAILER_BYTES);
        chunk->size += ZLIB_TRAILER_BYTES;
    }
    return write_png_chunk(encoder->sink, "IDAT", (struct bytes){chunk->data, chunk->size}, error);
}

static bool write_chunks(struct encoder *encoder, int64_t count, cuimg_error *error) {
    for (; count > 0; count -= encoder->chunks_at_once) {
        const int64_t now = min64(count, encoder->chunks_at_once);
        pool_for(encoder->pool, now, compress_chunk, encoder);
        for (int64_t i = 0; i < now; i++)
            if (!write_next_chunk(encoder, &encoder->compressed[i], error))
                return false;
    }
    return true;
}

/* Drops what the next chunk cannot refer to. */
static void slide_window(struct encoder *encoder) {
    const size_t kept = STREAM_MARGIN + HISTORY_BYTES;
    if (encoder->next_offset <= kept)
        return;
    struct buffer *window = &encoder->window;
    const size_t dropped = encoder->next_offset - kept;
    window->size -= dropped;
    memmove(window->data, window->data + dropped, window->size);
    encoder->next_offset = kept;
}

static bool extend_window(struct encoder *encoder, const struct view *band, cuimg_error *error) {
    struct buffer *window = &encoder->window;
    const int64_t row_size = 1 + row_bytes(stored_shape(encoder->shape, encoder->bilevel));
    const size_t size = (size_t)(row_count(band->rows) * row_size);
    if (!buffer_reserve(window, size + STREAM_MARGIN, error))
        return false;
    filter_band((struct filter_job){encoder->shape, encoder->bilevel, band, encoder->row_above,
                                    window->data + window->size},
                encoder->pool);
    window->size += size;
    memset(window->data + window->size, 0, STREAM_MARGIN);
    return true;
}

static bool encode_band(void *context, const struct view *band, cuimg_error *error) {
    struct encoder *encoder = context;
    slide_window(encoder);
    if (!extend_window(encoder, band, error))
        return false;
    if (band->rows.end == encoder->shape.height)
        return write_chunks(encoder, encoder->chunking.count - encoder->next_chunk, error);
    memcpy(encoder->row_above, view_row(band, band->rows.end - 1),
           (size_t)row_bytes(encoder->shape));
    const int64_t waiting = (int64_t)(encoder->window.size - encoder->next_offset);
    return write_chunks(encoder, waiting / encoder->chunking.chunk_size, error);
}

static bool allocate_memory(struct encoder *encoder, cuimg_error *error) {
    static const uint8_t margin[STREAM_MARGIN];
    const int threads = pool_threads(encoder->pool);
    const int64_t count = encoder->chunking.count;
    encoder->chunks_at_once = threads == 1 ? 1 : min64(count, (int64_t)threads * CHUNKS_PER_THREAD);
    encoder->next_offset = sizeof margin;
    encoder->workspaces =
        allocate((size_t)min64(count, threads), sizeof(struct chunk_workspace), error);
    encoder->compressed =
        allocate((size_t)encoder->chunks_at_once, sizeof(struct compressed_chunk), error);
    encoder->row_above = allocate(1, (size_t)row_bytes(encoder->shape), error);
    return encoder->workspaces && encoder->compressed && encoder->row_above &&
           buffer_append(&encoder->window, margin, sizeof margin, error);
}

bool encode_png_pixels(struct row_source *rows, bool bilevel, struct sink *sink, struct pool *pool,
                       cuimg_error *error) {
    struct encoder encoder = {.shape = rows->shape,
                              .bilevel = bilevel,
                              .sink = sink,
                              .pool = pool,
                              .chunking = chunking_of(stored_shape(rows->shape, bilevel))};
    const bool ok = allocate_memory(&encoder, error) &&
                    rows_for_each_band(rows, pool, encode_band, &encoder, error);
    free(encoder.workspaces);
    free(encoder.compressed);
    free(encoder.row_above);
    buffer_free(&encoder.window);
    return ok;
}
