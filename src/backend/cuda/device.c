#include "backend/cuda/device.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/cuda/context.h"
#include "kernels/common/probe.h"

enum {
    SECTOR_BYTES = 32,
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

bool device_enter(const struct gpu *gpu, cuimg_error *error) {
    return cuda_ok(context_push(gpu->context), "choosing the device", error);
}

void device_leave(void) {
    context_pop();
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

struct view device_view(const struct gpu_options *device, struct shape shape, uint8_t *data) {
    return whole_view(shape, data, device_pitch(device, shape));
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

static bool check_process(cuimg_error *error) {
    static _Atomic pid_t starter;
    pid_t first = 0;
    return atomic_compare_exchange_strong(&starter, &first, getpid()) || first == getpid() ||
           fail_with_remedy(error, CUIMG_REMEDY_USE_CPU, CUIMG_ERROR_NO_DEVICE,
                            "CUDA was started before this process was forked, and does not survive "
                            "that; start a new program instead");
}

bool gpu_count(int *count, cuimg_error *error) {
    *count = 0;
    if (!check_process(error))
        return false;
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
    /* The default stream is the caller's, and would make the others of its program wait. */
    cudaStream_t stream;
    if (!cuda_ok(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream",
                 error))
        return false;
    const struct launch_status status = launch_probe(stream);
    (void)cudaStreamDestroy(stream);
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

bool fit_budget_to_free_memory(const struct gpu *gpu, uint64_t *budget, cuimg_error *error) {
    const char *action = "measuring free memory";
    size_t free_bytes, total_bytes;
    int shares_host_memory;
    if (!cuda_ok(cudaMemGetInfo(&free_bytes, &total_bytes), action, error) ||
        !cuda_ok(
            cudaDeviceGetAttribute(&shares_host_memory, cudaDevAttrIntegrated, gpu->options.index),
            action, error))
        return false;
    const int64_t unused = (int64_t)free_bytes;
    const uint64_t available =
        (uint64_t)clamp64(unused - CODE_BYTES, unused / 4, unused / 100 * FREE_MEMORY_PERCENT);
    /* Such a device does not count the page cache as free, so the user knows better. */
    if (*budget == 0 || (*budget > available && !shares_host_memory))
        *budget = available;
    return true;
}

uint64_t gpu_available_memory(const struct gpu *gpu, uint64_t wanted) {
    cuimg_error ignored;
    if (device_enter(gpu, &ignored)) {
        (void)fit_budget_to_free_memory(gpu, &wanted, &ignored);
        device_leave();
    }
    return wanted;
}

static bool start(struct gpu *gpu, cuimg_error *error) {
    struct gpu_options *options = &gpu->options;
    if (!check_index(options->index, error) ||
        !cuda_ok(primary_context(options->index, &gpu->context), "starting the device", error) ||
        !device_enter(gpu, error))
        return false;
    const bool ok = probe(options->index, error) &&
                    fit_budget_to_free_memory(gpu, &options->memory_budget, error);
    device_leave();
    return ok;
}

struct gpu *gpu_open(const struct gpu_options *options, cuimg_error *error) {
    struct gpu started = {.options = *options};
    if (!start(&started, error)) {
        error->status = CUIMG_ERROR_NO_DEVICE;
        return NULL;
    }
    struct gpu *gpu = allocate(1, sizeof *gpu, error);
    if (gpu)
        *gpu = started;
    return gpu;
}

void gpu_close(struct gpu *gpu) {
    free(gpu);
}
