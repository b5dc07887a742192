/* Runs a decoder that cannot share its work out on a thread of its own, beside the later stages. */
#pragma once

#include "core/rows.h"

/* A source of the same rows, which takes `source` over and closes it, on failure too. That is
 * `source` itself where the pool has one thread, or the image is too small to repay another. */
struct row_source *read_ahead(struct row_source *source, const struct pool *pool,
                              cuimg_error *error);
