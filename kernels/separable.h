/* The banded product of a short filter that is the same at every pixel. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/separable.h"

/* The params are a struct separable_filter. */
C_LINKAGE launcher launch_separable;
