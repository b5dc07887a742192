/* The step that cuts a result into several files. It has no operation: the job does the cutting. */
#pragma once

#include "steps/step.h"

extern const struct step_kind tile_step;

/* What it has prepared. */
struct tiling {
    int64_t width, height, overlap;
};
