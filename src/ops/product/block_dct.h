/* The fast case of the banded product for matrices that are made of 8x8 blocks. */
#pragma once

#include "kernels/ops/product/block_dct.h"
#include "ops/plan.h"

/* `partial` is for the last block of a side that is no multiple of BLOCK_SIDE. */
bool plan_block_dct(struct plan *plan, const struct block_matrices *whole,
                    const struct block_matrices *partial, cuimg_error *error);
