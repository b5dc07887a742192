/* How the stream of filtered rows is cut into chunks. Each becomes one IDAT that ends on a byte,
 * with codes of its own, so that all can be compressed at once. */
#pragma once

#include "kernels/png/deflate.h"
#include "kernels/png/encoder/words.h"
#include "kernels/png/filter.h"

enum {
    /* No match crosses from one segment into the next, so each can be parsed by its own thread. */
    SEGMENT_BYTES = MAX_MATCH,
    CHUNK_SEGMENTS = 256,
    MAX_CHUNK_BYTES = CHUNK_SEGMENTS * SEGMENT_BYTES,

    QUARTER_BYTES = MAX_CHUNK_BYTES / 4,
    /* What is kept of the stream before a chunk: a little more than DEFLATE's window. */
    HISTORY_BYTES = 2 * QUARTER_BYTES,

    /* What may be read before a chunk's history, and after its end. Before the stream it is zero;
     * after a chunk, its value changes nothing. */
    STREAM_MARGIN = 128,

    /* A round number below the limit of 65,535. */
    STORED_BLOCK_BYTES = 48 << 10,
    STORED_HEADER_BYTES = 5,
    /* The most by which the data of an IDAT can exceed its chunk. */
    MAX_CHUNK_GROWTH = ZLIB_HEADER_BYTES + 2 * STORED_HEADER_BYTES + ZLIB_TRAILER_BYTES,

    /* Deflate with a 32 KiB window at a fast level: the bytes 78 and 5e. */
    ZLIB_HEADER = 0x5e78,
};

/* The distances in the stream to the pixel on the left and to the one above. */
struct spacing {
    int pixel, row; /* the latter is cut to MAX_CHUNK_BYTES, which is out of reach too */
};

struct chunking {
    int64_t stream_size, count;
    int chunk_size; /* of all but the last: a multiple of WORD_BITS */
    struct spacing spacing;
};

/* The chunks are of even size, so that a small image does not end in a runt, and so that the first
 * holds all of the second's history. */
SHARED_FN struct chunking chunking_of(struct shape shape) {
    const int64_t stream_size = png_filtered_size(shape);
    const int64_t fewest = ceil_div(stream_size, MAX_CHUNK_BYTES);
    const int64_t size = round_up(ceil_div(stream_size, fewest), WORD_BITS);
    const struct spacing spacing = {pixel_bytes(shape.layout),
                                    (int)min64(row_bytes(shape) + 1, MAX_CHUNK_BYTES)};
    const struct chunking chunking = {stream_size, ceil_div(stream_size, size), (int)size, spacing};
    return chunking;
}

struct chunk {
    const uint8_t *bytes;
    int size;
    int history; /* the bytes before it that matches may come from */
    struct spacing spacing;
    int64_t bytes_after;
};

/* `bytes` is where chunk `index` starts. */
SHARED_FN struct chunk chunk_at(const struct chunking *chunking, int64_t index,
                                const uint8_t *bytes) {
    const int64_t remaining = chunking->stream_size - index * chunking->chunk_size;
    const int size = (int)min64(remaining, chunking->chunk_size);
    const struct chunk chunk = {bytes, size, index > 0 ? HISTORY_BYTES : 0, chunking->spacing,
                                remaining - size};
    return chunk;
}

SHARED_FN bool is_first_chunk(const struct chunk *chunk) {
    return chunk->history == 0;
}

SHARED_FN bool is_last_chunk(const struct chunk *chunk) {
    return chunk->bytes_after == 0;
}

/* The header of the stored block that starts at byte `start` of the chunk. */
SHARED_FN uint64_t stored_header(const struct chunk *chunk, int start) {
    const int size = smaller(chunk->size - start, STORED_BLOCK_BYTES);
    const bool is_final = is_last_chunk(chunk) && start + size == chunk->size;
    return (uint64_t)is_final | (uint64_t)size << 8 | (uint64_t)(size ^ 0xffff) << 24;
}

SHARED_FN int stored_size(const struct chunk *chunk) {
    return chunk->size + (int)ceil_div(chunk->size, STORED_BLOCK_BYTES) * STORED_HEADER_BYTES;
}
