// Stands in for kernels/common/ptx.cuh, which describes each of these.
#pragma once

#include <cuda_runtime.h>

namespace emulator {
void multiply_bytes(int32_t (&sum)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]);
} // namespace emulator

inline void *shared_memory_base() {
    return emulator::shared_memory();
}

inline void warp_multiply_bytes(int32_t (&sum)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    emulator::multiply_bytes(sum, a, b);
}

template <typename T>
T *in_global_memory(T *pointer) {
    return pointer;
}
