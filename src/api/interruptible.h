#pragma once

#include "core/rows.h"

/* The same rows, read in slabs with a check for interruption before each: where nothing needs a
 * window, a whole image would be one band. `pixels` are read or made for them all, by every
 * operation. Takes the source, which may be NULL, also if it fails. */
struct row_source *interruptible_rows(struct row_source *source, int64_t pixels,
                                      const struct pool *pool, cuimg_error *error);
