/* Puts a picture on a larger canvas. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/geometry/surround.h"

/* Where the picture's top left corner goes. */
struct pad_origin {
    int64_t x, y;
};

/* Its params are a struct surround, and its tables a struct pad_origin. */
C_LINKAGE launcher launch_pad;
