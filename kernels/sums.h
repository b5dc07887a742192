/* The partial sums that kernels/shared/sums.h describes. Output rows are aligned to 8 bytes. */
#pragma once

#include "kernels/launch.h"

C_LINKAGE launcher launch_row_sums;
C_LINKAGE launcher launch_column_sums;
