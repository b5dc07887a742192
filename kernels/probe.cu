#include "kernels/probe.h"

#include "kernels/launch.cuh"

static __global__ void probe_kernel() {
}

launch_status launch_probe() {
    return launch_kernel("probe", probe_kernel, {1, 1, 0}, nullptr);
}
