#pragma once

#include "kernels/launch.h"

/* Takes struct smooth_params. From RGB to gray, it is `gray` and `smooth` in one pass. */
C_LINKAGE launcher launch_smooth;
