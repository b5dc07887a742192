/* Looks at what lies where a batch would write, and decides each file's state. */
#pragma once

#include "run/batch/batch.h"

/* Sets batch->states, stamps, leftovers and pending, or refuses the batch. */
bool inspect_outputs(struct batch *batch, struct pool *pool, cuimg_error *error);
