/* The median of each sample's square window. */
#pragma once

#include "kernels/ops/point/depth.h"

/* The params are the radius, an int from 1 to 3. Floats are compared by their ordered_bits. */
C_LINKAGE launcher launch_median;
