/* An image of a batch, as an item for the runner. While it waits for the GPU it holds no
 * descriptor, and none of its input unless that could not be read again. */
#pragma once

#include "run/batch/inputs.h"
#include "run/batch/pack.h"
#include "storage/item.h"

/* `pack` is NULL unless its results go into an archive. If it succeeds, it has taken over `taken`,
 * and will report each pending result or else one failure. */
struct item *conversion_create(const struct batch *batch, const struct batch_input *taken,
                               struct pack *pack, cuimg_error *error);
