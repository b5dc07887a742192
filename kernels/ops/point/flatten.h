#pragma once

#include "kernels/common/launch.h"

/* From gray to RGB, or from a layout with alpha to one without. The params are a background. */
C_LINKAGE launcher launch_flatten;
