/* Undoes PNG's row filters. */
#pragma once

#include "core/error.h"
#include "kernels/shared/view.h"

/* A multiple of this many rows is unfiltered fastest. */
enum { UNFILTER_ROWS = 16 };

/* Works in place on scanlines, each a filter byte and the row's bytes. The one before the first
 * must be there too: unfiltered, or zeros above the image. `step` is the distance to the byte that
 * counts as left: the bytes of a pixel, and at least 1. */
bool unfilter_scanlines(const struct view *lines, int step, cuimg_error *error);
