/* Picks pixels by a table of columns and a table of rows. */
#pragma once

#include "kernels/common/launch.h"

/* The tables are an int32_t for each output column, and then one for each output row. */
C_LINKAGE launcher launch_gather;
