/* A PNG's zlib streams, inflated by ISA-L. */
#pragma once

#include "formats/png/chunk.h"
#include "formats/png/parser.h"

/* A small chunk can inflate to a thousand times its size. Real metadata stays far below this. */
enum { MAX_INFLATED_CHUNK_BYTES = 32 << 20 };

/* Appends the stream `packed`, which is part of the chunk, to `unpacked`. */
bool inflate_chunk(struct buffer *unpacked, const struct png_chunk *chunk, struct bytes packed,
                   cuimg_error *error);

/* The pixel stream as `height` rows of `width` bytes of 8-bit gray. Checks the CRCs and the
 * Adler-32. Takes only bands without padding. */
struct row_source *inflate_scanlines(const struct png_file *png, int64_t width, int64_t height,
                                     cuimg_error *error);

/* Whether the pixel stream has a valid zlib header, and this Adler-32 after its last block. */
bool has_valid_zlib_wrapper(const struct png_file *png, size_t deflate_end, uint32_t adler);

/* The pixel stream, with the same checks, as IDAT chunks of stored blocks without CRCs. It spares a
 * decoder that takes only PNG its own slower inflating. Release it with free(). */
struct stored_chunks *stored_chunks_open(const struct png_file *png, cuimg_error *error);
/* The chunk lasts until the next call, and is empty after the last. */
bool stored_chunks_next(struct stored_chunks *chunks, struct bytes *chunk, cuimg_error *error);
/* Checks what was not taken. */
bool stored_chunks_finish(struct stored_chunks *chunks, cuimg_error *error);
