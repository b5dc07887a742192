#pragma once

#include "kernels/ops/neighbour/morphology.h"
#include "ops/plan.h"

enum extreme { LEAST, GREATEST };

/* Each sample becomes the extreme of the rectangle around it, as far as that lies in the picture.
 * The sides are odd, and at most MAX_MORPHOLOGY_SIDE. */
bool plan_morphology(struct plan *plan, enum extreme extreme, int width, int height,
                     cuimg_error *error);
