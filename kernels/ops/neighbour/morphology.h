/* The least or the greatest sample in a rectangle, as one pass down and one across.
 *
 * A pass follows van Herk, Gil and Werman. The windows of n neighbouring results all hold one same
 * sample, so each is a suffix of the n samples that end there and a prefix of the n that start
 * there. That makes three comparisons a result, whatever n. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/point/depth.h"

enum { MAX_MORPHOLOGY_SIDE = 1001 };

struct morphology_params {
    int32_t side;     /* odd */
    int32_t greatest; /* 1 to dilate, 0 to erode */
};

/* Their params are a struct morphology_params. The last makes both passes, for sides of 3 and 5. */
C_LINKAGE launcher launch_morphology_down;
C_LINKAGE launcher launch_morphology_across;
C_LINKAGE launcher launch_morphology_square;
