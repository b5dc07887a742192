#include "formats/png/encode_chunk.h"

#include <isa-l/igzip_lib.h>

#include "core/vectorise.h"
#include "formats/bytes.h"
#include "formats/png/encode_index.h"

VECTORISED static void plan_chunk(const struct chunk *chunk, struct chunk_workspace *work) {
    plan_block(chunk, &work->parsed.counts, &work->block, &work->plan);
}

size_t deflate_chunk(const struct chunk *chunk, struct chunk_workspace *work, uint8_t *out) {
    const struct strategy strategy = index_chunk(chunk, &work->index);
    parse_chunk(chunk, &work->index, strategy, &work->parsed);
    count_literals(work->parsed.literals, work->parsed.literal_count, &work->pairs,
                   work->parsed.counts.literal_length);
    plan_chunk(chunk, work);

    const uint16_t zlib_header = ZLIB_HEADER;
    const size_t start = is_first_chunk(chunk) ? ZLIB_HEADER_BYTES : 0;
    memcpy(out, &zlib_header, start);
    pack_chunk(chunk, &work->parsed, &work->plan, &work->pairs, out + start);
    return start + (size_t)work->plan.size;
}

bool deflate_stream(struct buffer *to, uint8_t *bytes, int64_t size, struct chunk_workspace *work,
                    cuimg_error *error) {
    memset(bytes - STREAM_MARGIN, 0, STREAM_MARGIN);
    memset(bytes + size, 0, STREAM_MARGIN);
    bytes[-1] = bytes[0] ^ 1; /* so that no run begins before the stream */
    /* As long as a PNG's one row, with the byte for its filter. */
    const struct chunking chunking =
        chunking_of((struct shape){size - 1, 1, make_layout(1, SAMPLE_U8)});
    if (!buffer_reserve(to, (size_t)chunking.count * CHUNK_ROOM, error))
        return false;
    for (int64_t i = 0; i < chunking.count; i++) {
        const struct chunk chunk = chunk_at(&chunking, i, bytes + i * chunking.chunk_size);
        to->size += deflate_chunk(&chunk, work, to->data + to->size);
    }
    store_big_endian(to->data + to->size, isal_adler32(1, bytes, (uint64_t)size),
                     ZLIB_TRAILER_BYTES);
    to->size += ZLIB_TRAILER_BYTES;
    return true;
}
