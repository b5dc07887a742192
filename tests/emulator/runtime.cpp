// The lock and the error state that every runtime call passes through.
#include "runtime.h"

#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <utility>

#include "faults.h"

namespace emulator {

namespace {

std::mutex device_lock;
cudaError_t lasting_error;
thread_local cudaError_t last_error;

cudaError_t remember(cudaError_t error) {
    if (error != cudaSuccess && error != cudaErrorNotReady)
        last_error = error;
    return error;
}

cudaError_t refusal(cudaError_t failure) {
    if (machine_is("no-driver") || machine_is("old-driver"))
        return cudaErrorInsufficientDriver;
    if (machine_is("no-device"))
        return cudaErrorNoDevice;
    if (lasting_error != cudaSuccess || !fault_is_due("cuda"))
        return lasting_error;
    // As on a real device, nothing works any more after a kernel has crashed.
    if (failure == cudaErrorLaunchFailure)
        lasting_error = failure;
    return failure;
}

uint64_t seed() {
    const char *text = getenv("CUIMG_EMULATOR_SEED");
    return text ? strtoull(text, nullptr, 10) : 1;
}

} // namespace

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

uint32_t random_below(uint32_t limit) {
    static uint64_t state = seed();
    state = state * 6364136223846793005U + 1442695040888963407U; // Knuth's generator
    return static_cast<uint32_t>((state >> 32) * limit >> 32);
}

void poison(void *memory, size_t size) {
    constexpr uint32_t PATTERN = 0xffa5c3db;
    auto *bytes = static_cast<char *>(memory);
    memcpy(bytes, &PATTERN, min(size, sizeof PATTERN));
    for (size_t done = sizeof PATTERN; done < size; done *= 2)
        memcpy(bytes + done, bytes, min(done, size - done));
}

cudaError_t call(cudaError_t failure, const std::function<cudaError_t()> &body) {
    const std::lock_guard<std::mutex> guard(device_lock);
    start_current_device();
    const cudaError_t error = refusal(failure);
    // A failed device is at rest, so nothing that was queued touches the caller's memory later.
    if (error == cudaErrorLaunchFailure)
        finish_all_streams();
    return remember(error != cudaSuccess ? error : body());
}

cudaError_t release_call(const std::function<cudaError_t()> &body) {
    const std::lock_guard<std::mutex> guard(device_lock);
    start_current_device();
    const cudaError_t error = body();
    return remember(error != cudaSuccess ? error : lasting_error);
}

} // namespace emulator

cudaError_t cudaGetLastError() {
    return std::exchange(emulator::last_error, cudaSuccess);
}

const char *cudaGetErrorName(cudaError_t error) {
    switch (error) {
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code
        NAME(cudaSuccess);
        NAME(cudaErrorInvalidValue);
        NAME(cudaErrorInvalidResourceHandle);
        NAME(cudaErrorMemoryAllocation);
        NAME(cudaErrorInvalidConfiguration);
        NAME(cudaErrorInvalidPitchValue);
        NAME(cudaErrorInsufficientDriver);
        NAME(cudaErrorNoDevice);
        NAME(cudaErrorInvalidDevice);
        NAME(cudaErrorNoKernelImageForDevice);
        NAME(cudaErrorLaunchFailure);
#undef NAME
    default:
        return "cudaErrorUnknown";
    }
}

const char *cudaGetErrorString(cudaError_t error) {
    return cudaGetErrorName(error);
}
