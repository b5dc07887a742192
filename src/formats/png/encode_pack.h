/* The encoder's last stage: writes a chunk's DEFLATE blocks. */
#pragma once

#include "formats/png/encode_literals.h"
#include "formats/png/encode_parse.h"
#include "kernels/png/encoder/block.h"

/* Writes plan->size bytes, and may spoil the WORD_BYTES after them. `pairs` is working memory. */
void pack_chunk(const struct chunk *chunk, const struct parsed_chunk *parsed,
                const struct block_plan *plan, union pair_table *pairs, uint8_t *out);
