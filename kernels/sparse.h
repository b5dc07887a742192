#pragma once

#include "kernels/launch.h"

/* Applies one factor along the rows of a float image. Its params are a struct factor_shape. */
C_LINKAGE launcher launch_sparse_factor;
