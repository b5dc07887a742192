// Holds each launch to the limits of a real device.
#include <map>

#include "faults.h"
#include "runtime.h"

namespace emulator {

namespace {

std::map<const void *, size_t> allowed_shared_bytes;

bool within(dim3 extent, dim3 limit) {
    return extent.x > 0 && extent.y > 0 && extent.z > 0 && extent.x <= limit.x &&
           extent.y <= limit.y && extent.z <= limit.z;
}

cudaError_t check_limits(const cudaLaunchConfig_t &config, const void *kernel) {
    constexpr dim3 MAX_GRID(INT32_MAX, 65535, 65535), MAX_BLOCK(1024, 1024, 64);
    const dim3 block = config.blockDim;
    if (!within(config.gridDim, MAX_GRID) || !within(block, MAX_BLOCK) ||
        block.x * block.y * block.z > MAX_BLOCK_THREADS)
        return cudaErrorInvalidConfiguration;
    const auto allowed = allowed_shared_bytes.emplace(kernel, DEFAULT_SHARED_BYTES).first;
    return config.dynamicSmemBytes <= allowed->second ? cudaSuccess : cudaErrorInvalidValue;
}

} // namespace

cudaError_t allow_shared_bytes(const void *kernel, int bytes) {
    return call(cudaErrorUnknown, [&] {
        if (static_cast<size_t>(bytes) > MAX_SHARED_BYTES)
            return cudaErrorInvalidValue;
        allowed_shared_bytes[kernel] = static_cast<size_t>(bytes);
        return cudaSuccess;
    });
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   std::function<void()> thread_body) {
    return call(cudaErrorLaunchFailure, [&] {
        if (machine_is("no-kernel-image"))
            return cudaErrorNoKernelImageForDevice;
        const cudaError_t error = check_limits(config, kernel);
        if (error == cudaSuccess)
            enqueue(config.stream,
                    [config, body = std::move(thread_body)] { run_grid(config, body); });
        return error;
    });
}

} // namespace emulator
