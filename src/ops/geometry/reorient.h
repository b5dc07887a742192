/* The CPU's loops for flips and turns, whose params are a struct reversal. */
#pragma once

#include "core/memory.h"
#include "ops/op.h"

/* A transposition takes this many columns at a time, so that it uses all of each cache line. */
enum { TRANSPOSED_COLUMNS = CACHE_LINE };

void flip_band(const struct op *op, const struct task *task, void *scratch);
void transpose_band(const struct op *op, const struct task *task, void *scratch);

/* Makes the columns of a whole image the rows of a band. `size` is a pixel's. */
void transpose_pixels(const struct view *to, const struct view *from, int size);
