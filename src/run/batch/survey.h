/* Looks at what lies where a batch would write, and decides each file's state. */
#pragma once

#include "run/batch/batch.h"

/* Sets batch->states, pending and outputs_may_exist, or refuses the batch. */
bool survey_files(struct batch *batch, struct pool *pool, cuimg_error *error);
