/* Cuts a PNG's pixel stream into pieces that probably start with a block. */
#pragma once

#include "formats/png/parser.h"
#include "formats/png/stream_cursor.h"

/* Looks for a block in every `spacing` bytes, and checks the CRCs, on all threads. Returns *count
 * starts, of which only the first is certain, and after them the end of the stream; release them
 * with free(). NULL if a CRC is wrong, the first block is not dynamic, or memory is short. */
struct block_start *find_piece_starts(const struct png_file *png, size_t spacing, struct pool *pool,
                                      int64_t *count);
