/* The product of each 8x8 block with two matrices. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/blocks.h"

/* The params and the tables are each a struct block_matrices. */
C_LINKAGE launcher launch_blocks;
