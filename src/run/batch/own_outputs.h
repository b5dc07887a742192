/* A run that writes beside its inputs, under other names, finds its own outputs among them when it
 * is resumed. */
#pragma once

#include "run/batch/batch.h"

/* Takes out of the listing what the record says that this recipe made from another of the inputs.
 * Each is then judged as that input's output. */
bool drop_own_outputs(const struct batch *batch, cuimg_error *error);
