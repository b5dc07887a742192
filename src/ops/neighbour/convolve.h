/* The operation behind `convolve`. Its params are a struct convolution. */
#pragma once

#include "kernels/ops/neighbour/convolve.h"
#include "ops/op.h"

extern const struct op_kind convolve_op;
