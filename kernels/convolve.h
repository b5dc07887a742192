/* Applies a user's kernel. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/convolution.h"

/* Takes a struct convolution. */
C_LINKAGE launcher launch_convolve;
