/* The dense product. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/dense.h"

/* The params are an enum dense_side. */
C_LINKAGE launcher launch_dense;
