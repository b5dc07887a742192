#pragma once

#include "kernels/launch.h"

/* The horizontal, then the vertical pass of an 8-bit resize. The tables start with a piece_band for
 * each output row, followed by one for each sample of an output row. */
C_LINKAGE launcher launch_resample;

C_LINKAGE launcher launch_premultiply;
C_LINKAGE launcher launch_unpremultiply;
