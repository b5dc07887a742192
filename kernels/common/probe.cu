#include "kernels/common/probe.h"

#include "kernels/common/launch.cuh"

static __global__ void probe_kernel() {
}

launch_status launch_probe(void *stream) {
    return launch_kernel("probe", probe_kernel, {1, 1, 0}, stream);
}
