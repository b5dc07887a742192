#pragma once

#include "kernels/common/launch.h"

/* flatten on white, gray and a fixed threshold in one pass. Its params are a uint32_t, the level.
 */
C_LINKAGE launcher launch_threshold;
