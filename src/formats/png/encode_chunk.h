/* The stages of the encoder put together: from a chunk of a stream to its DEFLATE blocks. */
#pragma once

#include "core/memory.h"
#include "formats/png/encode_pack.h"

/* A thread's memory for one chunk at a time. */
struct chunk_workspace {
    struct match_index index;
    struct block_workspace block;
    struct block_plan plan;
    struct parsed_chunk parsed;
    union pair_table pairs;
};

enum { CHUNK_ROOM = MAX_CHUNK_BYTES + MAX_CHUNK_GROWTH + WORD_BYTES };

/* `out` has CHUNK_ROOM. A stream's first chunk gets the zlib header; the checksum after its last is
 * left to the caller. Returns the size. */
size_t deflate_chunk(const struct chunk *chunk, struct chunk_workspace *work, uint8_t *out);

/* Appends a whole zlib stream. `size` is not 0. The STREAM_MARGIN on either side of `bytes` is
 * overwritten. */
bool deflate_stream(struct buffer *to, uint8_t *bytes, int64_t size, struct chunk_workspace *work,
                    cuimg_error *error);
