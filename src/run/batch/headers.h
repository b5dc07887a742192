/* A look at the header of each of this shard's inputs, for the plans that need one: to name the
 * parts, or to tell in a dry run which files would fail. */
#pragma once

#include "run/batch/batch.h"

/* Sets batch->failures, first_results, suffixes and count, if the request calls for that. */
bool read_headers(struct batch *batch, struct pool *pool, cuimg_error *error);
