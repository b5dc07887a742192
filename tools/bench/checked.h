/* A benchmark stops at its first failure. */
#pragma once

#include <cuda_runtime_api.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"

/* For the calls whose results go to check(). */
static cuimg_error error;

static inline void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
        exit(EXIT_FAILURE);
    }
}

static inline void check(bool ok) {
    require(ok, error.message);
}

static inline void check_cuda(cudaError_t result) {
    require(result == cudaSuccess, cudaGetErrorString(result));
}
