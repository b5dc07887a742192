/* Undoes PNG's row filters. */
#pragma once

#include "core/pool.h"
#include "kernels/common/view.h"

/* How many scanlines of this size to inflate and unfilter at a time. */
int64_t scanlines_at_once(int64_t pitch);

/* Works in place on scanlines, each a filter byte and the row's bytes. The one before the first
 * must be there too: unfiltered, or zeros above the image. `step` is the distance to the byte that
 * counts as left: the bytes of a pixel, and at least 1. The pool shares out rows that are wide. */
bool unfilter_scanlines(const struct view *lines, int step, struct pool *pool, cuimg_error *error);
