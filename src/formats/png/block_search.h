/* Guesses where a DEFLATE block starts, in the middle of a stream. */
#pragma once

#include "formats/bytes.h"

/* The first bit of `data` that begins the header of a dynamic block, not the last of its stream,
 * with complete codes; or -1. Other data may look like one, and the last bytes are not tried. */
int64_t find_block_header(struct bytes data);
