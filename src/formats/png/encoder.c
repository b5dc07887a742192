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
    int64_t chunks_at_once;
    /* A ring with room for two rounds: one is written while the next is compressed. */
    struct compressed_chunk *compressed;
    int64_t ring_size, chunks_written;
};

static struct compressed_chunk *place_of(const struct encoder *encoder, int64_t chunk) {
    return &encoder->compressed[chunk % encoder->ring_size];
}

/* `index` counts from the next chunk. */
static void compress_chunk(const struct encoder *encoder, int64_t index, int slot) {
    struct compressed_chunk *out = place_of(encoder, encoder->next_chunk + index);
    const struct chunk chunk = chunk_at(&encoder->chunking, encoder->next_chunk + index,
                                        encoder->window.data + encoder->next_offset +
                                            index * encoder->chunking.chunk_size);
    const uint32_t sums = isal_adler32(0, chunk.bytes, (uint64_t)chunk.size);
    out->adler = adler_share(&chunk, (struct adler_sums){sums & 0xffff, sums >> 16});
    out->size = deflate_chunk(&chunk, &encoder->workspaces[slot], out->data);
}

static bool write_compressed(struct encoder *encoder, cuimg_error *error) {
    while (encoder->chunks_written < encoder->next_chunk) {
        struct compressed_chunk *chunk = place_of(encoder, encoder->chunks_written++);
        encoder->adler.plain += chunk->adler.plain;
        encoder->adler.weighted += chunk->adler.weighted;
        if (encoder->chunks_written == encoder->chunking.count) {
            const uint32_t adler =
                htonl(adler_checksum(encoder->adler, encoder->chunking.stream_size));
            memcpy(chunk->data + chunk->size, &adler, ZLIB_TRAILER_BYTES);
            chunk->size += ZLIB_TRAILER_BYTES;
        }
        if (!write_png_chunk(encoder->sink, "IDAT", (struct bytes){chunk->data, chunk->size},
                             error))
            return false;
    }
    return true;
}

struct round {
    struct encoder *encoder;
    bool starts_by_writing, ok;
    cuimg_error *error;
};

/* Index 0 is always the caller's, so the sink sees no other thread. */
static void do_task(void *context, int64_t index, int slot) {
    struct round *round = context;
    if (round->starts_by_writing && index == 0)
        round->ok = write_compressed(round->encoder, round->error);
    else
        compress_chunk(round->encoder, index - round->starts_by_writing, slot);
}

/* Leaves the last round to be written. */
static bool compress_chunks(struct encoder *encoder, int64_t count, cuimg_error *error) {
    for (; count > 0; count -= encoder->chunks_at_once) {
        const int64_t now = min64(count, encoder->chunks_at_once);
        struct round round = {encoder, encoder->next_chunk > 0, true, error};
        pool_for(encoder->pool, round.starts_by_writing + now, do_task, &round);
        if (!round.ok)
            return false;
        encoder->next_chunk += now;
        encoder->next_offset += (size_t)(now * encoder->chunking.chunk_size);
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
        return compress_chunks(encoder, encoder->chunking.count - encoder->next_chunk, error) &&
               write_compressed(encoder, error);
    memcpy(encoder->row_above, view_row(band, band->rows.end - 1),
           (size_t)row_bytes(encoder->shape));
    const int64_t waiting = (int64_t)(encoder->window.size - encoder->next_offset);
    return compress_chunks(encoder, waiting / encoder->chunking.chunk_size, error);
}

static bool allocate_memory(struct encoder *encoder, cuimg_error *error) {
    static const uint8_t margin[STREAM_MARGIN];
    const int threads = pool_threads(encoder->pool);
    const int64_t count = encoder->chunking.count;
    encoder->chunks_at_once = threads == 1 ? 1 : min64(count, (int64_t)threads * CHUNKS_PER_THREAD);
    encoder->ring_size = min64(count, 2 * encoder->chunks_at_once);
    encoder->next_offset = sizeof margin;
    encoder->workspaces =
        allocate((size_t)min64(count, threads), sizeof(struct chunk_workspace), error);
    encoder->compressed =
        allocate((size_t)encoder->ring_size, sizeof(struct compressed_chunk), error);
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
