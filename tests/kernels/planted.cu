// Wrong kernels, one for each sanitizer tool, to show that a clean run means something.
// Usage: planted memcheck|racecheck|initcheck|synccheck
#include <cstdio>
#include <cstring>

#include "kernels/common/launch.cuh"

extern "C" {
#include "tests/kernels/fixture.h"
}

namespace {

constexpr int THREADS = 2 * WARP_LANES;

struct Shared {
    int values[THREADS];
};

__global__ void write_past_the_end(int *values) {
    values[threadIdx.x + 1] = 0;
}

__global__ void omit_a_barrier(int *values) {
    int *shared = block_shared<Shared>().values;
    shared[threadIdx.x] = lane_index();
    values[threadIdx.x] = shared[THREADS - 1 - threadIdx.x];
}

__global__ void read_fresh_memory(int *values) {
    values[threadIdx.x]++;
}

__global__ void join_a_meeting_uninvited(int *values) {
    int *shared = block_shared<Shared>().values;
    const unsigned invited = warp_ballot(lane_index() < WARP_LANES / 2);
    if (lane_index() <= WARP_LANES / 2) {
        shared[threadIdx.x] = lane_index();
        __syncwarp(invited);
        values[threadIdx.x] = shared[threadIdx.x ^ 1];
    }
}

const struct {
    const char *tool;
    void (*kernel)(int *);
} faults[] = {{"memcheck", write_past_the_end},
              {"racecheck", omit_a_barrier},
              {"initcheck", read_fresh_memory},
              {"synccheck", join_a_meeting_uninvited}};

} // namespace

int main(int argc, char **argv) {
    if (!device_is_present())
        return EXIT_SKIPPED;
    auto *values = static_cast<int *>(device_memory(sizeof(Shared)));
    for (const auto &fault : faults)
        if (argc == 2 && strcmp(argv[1], fault.tool) == 0)
            launch_kernel(fault.tool, fault.kernel, {1, THREADS, sizeof(Shared)}, nullptr, values);
    printf("the kernel ended with %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    cudaFree(values);
    return 0;
}
