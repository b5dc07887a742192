// The one emulated device, and how it describes itself.
#include "faults.h"
#include "runtime.h"

using namespace emulator;

namespace {

constexpr cudaDeviceProp PROPERTIES = {"host emulator (not a GPU)", DEVICE_BYTES, 7, 5};

template <typename T>
cudaError_t answer(T *place, const T &value, int device = 0) {
    return call(cudaErrorUnknown, [&] {
        if (device != 0)
            return cudaErrorInvalidDevice;
        *place = value;
        return cudaSuccess;
    });
}

} // namespace

cudaError_t cudaDriverGetVersion(int *version) {
    constexpr int OLD_VERSION = 11040;
    *version = machine_is("no-driver")    ? 0
               : machine_is("old-driver") ? OLD_VERSION
                                          : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    return answer(count, 1);
}

cudaError_t cudaGetDevice(int *device) {
    return answer(device, 0);
}

cudaError_t cudaSetDevice(int device) {
    return call(cudaErrorDevicesUnavailable,
                [&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return answer(properties, PROPERTIES, device);
}
