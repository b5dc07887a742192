/* A PNG's zlib streams, inflated by ISA-L. */
#pragma once

#include "formats/png/chunk.h"
#include "formats/png/parser.h"

/* A small chunk can inflate to a thousand times its size. Real metadata stays far below this. */
enum { MAX_INFLATED_CHUNK_BYTES = 32 << 20 };

/* Appends the stream `packed`, which is part of the chunk, to `unpacked`. */
bool inflate_chunk(struct buffer *unpacked, const struct chunk *chunk, struct bytes packed,
                   cuimg_error *error);

/* The scanlines of a file that is not interlaced, as rows of 8-bit gray: each a filter byte and
 * the filtered bytes. Checks the CRCs and the Adler-32. Takes only bands without padding. */
struct row_source *inflate_scanlines(const struct png_file *png, cuimg_error *error);
