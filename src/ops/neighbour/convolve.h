/* The operation behind `convolve`. Its params are a struct convolution. */
#pragma once

#include "kernels/ops/neighbour/convolution.h"
#include "ops/op.h"

extern const struct op_kind convolve_op;
