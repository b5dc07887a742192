/* The magnitude of the Sobel gradient. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/border.h"

struct edges_params {
    enum border border;
};

C_LINKAGE launcher launch_edges;
