#include "backend/cuda/device.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/common/probe.h"

enum {
    SECTOR_BYTES = 32,
    NO_DEVICE_TO_RESTORE = -1,
    /* The rest is left for the kernels' code and for other programs. */
    FREE_MEMORY_PERCENT = 80,
    CODE_BYTES = 64 << 20,
};

bool cuda_ok(cudaError_t result, const char *action, cuimg_error *error) {
    if (result == cudaSuccess)
        return true;
    if (result == cudaErrorMemoryAllocation)
        return fail_with_remedy(error, CUIMG_REMEDY_LESS_GPU_MEMORY, CUIMG_ERROR_DEVICE_MEMORY,
                                "out of GPU memory (%s)", action);
    return fail(error, CUIMG_ERROR_DEVICE, "the GPU failed (%s): %s", action,
                cudaGetErrorString(result));
}

bool launch_ok(struct launch_status status, cuimg_error *error) {
    if (status.error == cudaSuccess)
        return true;
    char action[64];
    snprintf(action, sizeof action, "kernel %s", status.kernel);
    return cuda_ok((cudaError_t)status.error, action, error);
}

bool device_enter(const struct gpu_options *device, int *previous, cuimg_error *error) {
    int current;
    *previous = NO_DEVICE_TO_RESTORE;
    if (!cuda_ok(cudaGetDevice(&current), "choosing the device", error))
        return false;
    if (current == device->index)
        return true;
    if (!device->owns_threads)
        *previous = current;
    return cuda_ok(cudaSetDevice(device->index), "choosing the device", error);
}

void device_leave(int previous) {
    /* If this fails, the caller's next CUDA call reports the cause. */
    if (previous != NO_DEVICE_TO_RESTORE)
        (void)cudaSetDevice(previous);
}

void *device_allocate(size_t size, cuimg_error *error) {
    void *memory;
    return cuda_ok(cudaMalloc(&memory, size), "allocating a buffer", error) ? memory : NULL;
}

void *pinned_allocate(size_t size, cuimg_error *error) {
    void *memory;
    /* Pinning, and unpinning at exit, cost by the page. */
    size = (size_t)round_up((int64_t)size, HUGE_PAGE_BYTES);
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, size) != 0) {
        error_set(error, CUIMG_ERROR_MEMORY, "out of memory for transfers to and from the GPU");
        return NULL;
    }
    madvise(memory, size, MADV_HUGEPAGE);
    /* Otherwise the driver faults the pages in, while every other thread waits for it. */
    memset(memory, 0, size);
    if (cuda_ok(cudaHostRegister(memory, size, cudaHostRegisterDefault), "pinning host memory",
                error))
        return memory;
    free(memory);
    return NULL;
}

void pinned_free(void *memory) {
    if (memory)
        (void)cudaHostUnregister(memory);
    free(memory);
}

int64_t device_pitch_alignment(const struct gpu_options *device) {
    return device->tight_buffers ? 1 : SECTOR_BYTES;
}

int64_t device_pitch(const struct gpu_options *device, struct shape shape) {
    return round_up(row_bytes(shape), device_pitch_alignment(device));
}

size_t device_image_size(const struct gpu_options *device, struct shape shape) {
    return (size_t)(device_pitch(device, shape) * shape.height);
}

static bool explain_absence(cudaError_t result, cuimg_error *error) {
    /* The runtime calls a driver that is missing too old, but reports its version as 0. */
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return fail_with_remedy(
            error, CUIMG_REMEDY_USE_CPU, CUIMG_ERROR_NO_DEVICE,
            "no NVIDIA driver was found; install one (in a container, pass the GPU "
            "through)");
    if (result == cudaErrorInsufficientDriver)
        return fail(error, CUIMG_ERROR_NO_DEVICE,
                    "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs "
                    "%d; update the driver, or build cuimg with an older CUDA toolkit",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (result == cudaErrorNoDevice)
        return fail_with_remedy(
            error, CUIMG_REMEDY_USE_CPU, CUIMG_ERROR_NO_DEVICE,
            "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    return fail_with_remedy(error, CUIMG_REMEDY_USE_CPU, CUIMG_ERROR_NO_DEVICE,
                            "CUDA could not start: %s; check nvidia-smi",
                            cudaGetErrorString(result));
}

bool gpu_count(int *count, cuimg_error *error) {
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaSuccess && *count > 0)
        return true;
    *count = 0;
    return explain_absence(result == cudaSuccess ? cudaErrorNoDevice : result, error);
}

static bool check_index(int index, cuimg_error *error) {
    int count;
    if (!gpu_count(&count, error))
        return false;
    if (index < 0 || index >= count)
        return fail(error, CUIMG_ERROR_NO_DEVICE, "there is no GPU %d: the last is cuda:%d", index,
                    count - 1);
    return true;
}

bool gpu_describe(int index, cuimg_gpu_info *description, cuimg_error *error) {
    struct cudaDeviceProp properties;
    if (!check_index(index, error) ||
        !cuda_ok(cudaGetDeviceProperties(&properties, index), "describing the device", error))
        return false;
    *description = (cuimg_gpu_info){.major = properties.major,
                                    .minor = properties.minor,
                                    .memory_bytes = properties.totalGlobalMem};
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    return true;
}

static bool probe(int index, cuimg_error *error) {
    const struct launch_status status = launch_probe();
    if (status.error != cudaErrorNoKernelImageForDevice &&
        status.error != cudaErrorUnsupportedPtxVersion)
        return launch_ok(status, error);
    cuimg_gpu_info gpu;
    return gpu_describe(index, &gpu, error) &&
           fail_with_remedy(error, CUIMG_REMEDY_USE_CPU, CUIMG_ERROR_NO_DEVICE,
                            "this build has no kernel image for the %s; build cuimg again with "
                            "-DCMAKE_CUDA_ARCHITECTURES=%d%d",
                            gpu.name, gpu.major, gpu.minor);
}

static bool settle_budget(uint64_t *budget, cuimg_error *error) {
    size_t free_bytes, total_bytes;
    if (!cuda_ok(cudaMemGetInfo(&free_bytes, &total_bytes), "measuring free memory", error))
        return false;
    const int64_t unused = (int64_t)free_bytes;
    const uint64_t available =
        (uint64_t)clamp64(unused - CODE_BYTES, unused / 4, unused / 100 * FREE_MEMORY_PERCENT);
    if (*budget == 0 || *budget > available)
        *budget = available;
    return true;
}

struct gpu *gpu_open(const struct gpu_options *options, cuimg_error *error) {
    struct gpu_options settled = *options;
    int previous = NO_DEVICE_TO_RESTORE;
    const bool usable = check_index(options->index, error) &&
                        device_enter(options, &previous, error) && probe(options->index, error) &&
                        settle_budget(&settled.memory_budget, error);
    device_leave(previous);
    if (!usable) {
        error->status = CUIMG_ERROR_NO_DEVICE;
        return NULL;
    }
    struct gpu *gpu = allocate(1, sizeof *gpu, error);
    if (gpu)
        gpu->options = settled;
    return gpu;
}

void gpu_close(struct gpu *gpu) {
    free(gpu);
}
