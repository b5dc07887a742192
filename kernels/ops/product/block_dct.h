/* The product of every 8x8 block of an image with one matrix on each side, giving floats. Columns
 * are summed first, then rows, each in ascending order. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

enum { BLOCK_SIDE = 8 };

struct block_matrix {
    float weights[BLOCK_SIDE][BLOCK_SIDE]; /* [input][output] */
};

/* The params are those of whole blocks. The tables are those of the partial blocks at the bottom
 * and on the right, where both the matrices and the pixels are filled up with zeros. */
struct block_matrices {
    struct block_matrix left, right;
};

/* The params and the tables are each a struct block_matrices. */
C_LINKAGE launcher launch_block_dct;
