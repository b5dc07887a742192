/* Crops, flips and quarter turns. */
#pragma once

#include "kernels/common/launch.h"

/* The tables of a crop: where the result starts in the input. */
struct crop_origin {
    int64_t x, y;
};

/* The params of a flip or turn: the order in which the input is read. */
struct reversal {
    bool columns, rows;
};

C_LINKAGE launcher launch_crop;
/* Rows stay rows. */
C_LINKAGE launcher launch_flip;
/* Columns become rows. */
C_LINKAGE launcher launch_transpose;
