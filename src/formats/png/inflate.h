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

/* Makes the same checks of the whole stream, and keeps none of it. */
bool check_pixel_stream(const struct png_file *png, cuimg_error *error);
