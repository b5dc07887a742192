// Two emulated devices, which share one memory, and the contexts that make them current.
#include <atomic>
#include <cstring>
#include <utility>

#include "faults.h"
#include "runtime.h"

using namespace emulator;

struct CUctx_st {
    std::atomic_bool started;
};

namespace {

constexpr int DEVICES = 2;
constexpr cudaDeviceProp PROPERTIES = {"host emulator (not a GPU)", DEVICE_BYTES, 7, 5};

CUctx_st contexts[DEVICES];
thread_local int pushed_contexts;

// These start no device.
template <typename T>
cudaError_t answer(T *place, const T &value, int device = 0) {
    pushed_contexts++;
    const cudaError_t error = call(cudaErrorUnknown, [&] {
        if (device < 0 || device >= DEVICES)
            return cudaErrorInvalidDevice;
        *place = value;
        return cudaSuccess;
    });
    pushed_contexts--;
    return error;
}

cudaError_t get_device(int *handle, int ordinal) {
    return answer(handle, ordinal, ordinal);
}

cudaError_t retain_primary_context(CUctx_st **context, int handle) {
    contexts[handle].started = true;
    return answer(context, &contexts[handle]);
}

cudaError_t push_context(CUctx_st *context) {
    pushed_contexts++;
    return cudaSuccess;
}

cudaError_t pop_context(CUctx_st **context) {
    if (pushed_contexts-- == 0)
        die("a context is popped, but none was pushed");
    return cudaSuccess;
}

} // namespace

void emulator::start_current_device() {
    if (pushed_contexts == 0)
        contexts[0].started = true;
}

int emulated_device_is_started(int device) {
    return contexts[device].started;
}

cudaError_t cudaDriverGetVersion(int *version) {
    constexpr int OLD_VERSION = 11040;
    *version = machine_is("no-driver")    ? 0
               : machine_is("old-driver") ? OLD_VERSION
                                          : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    return answer(count, DEVICES);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return answer(properties, PROPERTIES, device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return answer(value, 0, device);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, void *status) {
    const std::pair<const char *, void *> functions[] = {
        {"cuDeviceGet", reinterpret_cast<void *>(get_device)},
        {"cuDevicePrimaryCtxRetain", reinterpret_cast<void *>(retain_primary_context)},
        {"cuCtxRecordEvent", reinterpret_cast<void *>(record_all_streams)},
        {"cuCtxPushCurrent", reinterpret_cast<void *>(push_context)},
        {"cuCtxPopCurrent", reinterpret_cast<void *>(pop_context)}};
    for (const auto &[known, address] : functions)
        if (strcmp(known, name) == 0)
            return answer(function, address);
    return cudaErrorInvalidValue;
}
