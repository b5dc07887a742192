#include "tests/kernels/fixture.h"

#include <stdio.h>
#include <stdlib.h>

bool device_is_present(void) {
    struct cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, 0);
    if (error == cudaSuccess)
        printf("device: %s\n", properties.name);
    else
        printf("skipped: no usable GPU (%s)\n", cudaGetErrorName(error));
    return error == cudaSuccess;
}

bool device_is_slow(void) {
#ifdef CUIMG_EMULATED
    return true;
#else
    return getenv("CUIMG_TEST_SANITIZED") != NULL;
#endif
}

void assert_launched(struct launch_status status) {
    const cudaError_t error = status.error ? (cudaError_t)status.error : cudaDeviceSynchronize();
    if (error != cudaSuccess)
        fail_msg("kernel %s: %s", status.kernel, cudaGetErrorName(error));
}

void *device_memory(size_t size) {
    void *memory = NULL;
    assert_cuda(cudaMalloc(&memory, size));
    return memory;
}

void *device_upload(const void *data, size_t size) {
    void *memory = device_memory(size);
    assert_cuda(cudaMemcpy(memory, data, size, cudaMemcpyHostToDevice));
    /* The copy may still be on its way, and other streams would not wait for it. */
    assert_cuda(cudaStreamSynchronize(NULL));
    return memory;
}

void device_download(void *to, const void *from, size_t size) {
    assert_cuda(cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost));
}

void device_free(void *memory) {
    assert_cuda(cudaFree(memory));
}

uint32_t random_next(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U; /* Knuth's generator */
    return (uint32_t)(*seed >> 32);
}

void random_fill(uint64_t *seed, void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (uint8_t)(random_next(seed) >> 24);
}
