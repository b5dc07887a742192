/* The median of each sample's square window. */
#pragma once

#include "kernels/common/launch.h"

struct median_params {
    int radius; /* 1, 2 or 3 */
};

C_LINKAGE launcher launch_median;
