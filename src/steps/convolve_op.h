/* The operation behind `convolve`. Its params are a struct convolution. */
#pragma once

#include "kernels/shared/convolution.h"
#include "steps/op.h"

extern const struct op_kind convolve_op;
