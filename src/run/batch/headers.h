/* A look at the header of each of this shard's inputs, for the plans that need one: to name the
 * parts, to tell in a dry run which files would fail, or for the transforms of files not made. */
#pragma once

#include "run/batch/batch.h"

bool may_have_parts(const struct batch *batch);

/* Sets batch->failures, transforms, first_results, suffixes and count, if the request calls for
 * that. */
bool read_headers(struct batch *batch, struct pool *pool, cuimg_error *error);

/* Of a result, if the headers have told it. */
struct transform known_transform(const struct batch *batch, int64_t index);
