// What nvcc gives every .cu file, in plain C++. There is no __shared__: see block_shared().
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus

#include <functional>
#include <tuple>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
// Any attribute that reads the bounds will do, so that their constants do not count as unused.
#define __launch_bounds__(...) __attribute__((aligned(emulator::code_alignment(__VA_ARGS__))))

#include "collectives.h"
#include "device_functions.h"
#include "vector_types.h"

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

namespace emulator {

constexpr int code_alignment(int, int = 0) {
    return 16;
}

cudaError_t allow_shared_bytes(const void *kernel, int bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   std::function<void()> thread_body);

} // namespace emulator

template <typename... Params>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Params...), cudaFuncAttribute, int value) {
    return emulator::allow_shared_bytes(reinterpret_cast<const void *>(kernel), value);
}

template <typename... Params, typename... Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Params...),
                               const Args &...args) {
    static_assert(sizeof(std::tuple<Params...>) <= 4096, "a kernel's parameters take at most 4 KB");
    return emulator::launch(
        *config, reinterpret_cast<const void *>(kernel),
        [kernel, params = std::tuple<Params...>(args...)] { std::apply(kernel, params); });
}

#endif
