#pragma once

#include "kernels/common/launch.h"

/* An empty kernel, which shows whether this build has code for the current device. */
C_LINKAGE struct launch_status launch_probe(void *stream);
