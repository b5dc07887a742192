/* A PNG's scanlines, inflated and unfiltered on all threads. Like the GPU's decoder, it declines
 * what it cannot vouch for, at any point, and the serial decoder then gives the verdict. */
#pragma once

#include "formats/png/parallel_inflate.h"

/* Has no pieces where the threads are too few, or the image too small, to repay the extra work. */
struct waves plan_waves(const struct png_file *png, const struct pool *pool);

uint64_t parallel_scanlines_bytes(const struct png_file *png, struct waves waves);

/* NULL if the file is declined. */
struct parallel_scanlines *parallel_scanlines_open(const struct png_file *png, struct waves waves,
                                                   struct pool *pool);
/* Takes NULL too. */
void parallel_scanlines_close(struct parallel_scanlines *scanlines);

/* Sets `block` to the next scanlines, which last until the next call. The last of the image comes
 * only after every check. False if the file is declined. */
bool parallel_scanlines_next(struct parallel_scanlines *scanlines, struct view *block);
