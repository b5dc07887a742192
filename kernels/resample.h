#pragma once

#include "kernels/launch.h"

/* The horizontal, then the vertical pass of an 8-bit resize. The tables start with a piece_band for
 * each output row, followed by one for each sample of an output row. */
C_LINKAGE launcher launch_resample;

/* The same for two channels or more, with the weighting by alpha. The tables are a struct band for
 * each output row, one for each output column, and then the weights of both as int32_t. The
 * params are an int that no band is longer than. */
enum { MOST_SHORT_TAPS = 6 };
C_LINKAGE launcher launch_resample_short_bands;

C_LINKAGE launcher launch_premultiply;
C_LINKAGE launcher launch_unpremultiply;
