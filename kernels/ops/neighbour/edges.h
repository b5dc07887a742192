/* The magnitude of the Sobel gradient. */
#pragma once

#include "kernels/common/border.h"
#include "kernels/common/launch.h"

struct edges_params {
    enum border border;
};

C_LINKAGE launcher launch_edges;
