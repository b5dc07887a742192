/* Applies a user's kernel. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/neighbour/convolution.h"

/* Takes a struct convolution. */
C_LINKAGE launcher launch_convolve;
