/* A benchmark stops at its first failure. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "kernel_bench: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static inline void check_cuda(cudaError_t result) {
    require(result == cudaSuccess, cudaGetErrorString(result));
}
