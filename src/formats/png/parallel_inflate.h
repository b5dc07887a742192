/* Inflates one pixel stream on all threads. It gives no verdicts: whatever it cannot vouch for, it
 * declines, and that is left to inflate.h. */
#pragma once

#include "formats/png/parser.h"

/* A piece is one thread's share of a wave, and is meant to inflate to about `piece_bytes`. */
struct waves {
    int pieces;
    size_t piece_bytes;
};

/* The most that one call makes. */
size_t wave_bytes(struct waves waves);
uint64_t parallel_inflater_bytes(struct waves waves);

/* For a stream that should inflate to `size` bytes. NULL if it is declined. */
struct parallel_inflater *parallel_inflater_open(const struct png_file *png, int64_t size,
                                                 struct waves waves, struct pool *pool);
/* Takes NULL too. */
void parallel_inflater_close(struct parallel_inflater *inflater);

/* Makes the next bytes, perhaps none, and sets *made. False if the stream is declined. */
bool parallel_inflate(struct parallel_inflater *inflater, uint8_t *to, size_t *made);

/* Whether the stream has ended, and has passed every check. */
bool parallel_inflater_is_finished(const struct parallel_inflater *inflater);
