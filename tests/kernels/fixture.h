/* For tests that call kernels. Whatever goes wrong in here fails the test. */
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/common/launch.h"
#include "tests/unit/unit.h"

/* What main() returns: the result of the cmocka tests, or "skipped" where there is no GPU. */
#define run_kernel_tests(tests)                                                                    \
    (device_is_present() ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED)

enum { EXIT_SKIPPED = 77 };

/* Says what the tests run on, or why they cannot. */
bool device_is_present(void);

/* True on the emulator and under compute-sanitizer, where only small inputs are affordable. */
bool device_is_slow(void);

#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")

/* Checks a launcher's result, and waits for its kernels. */
void assert_launched(struct launch_status status);

/* Each is an allocation of exactly that size, so that sanitizers see its bounds. */
void *device_memory(size_t size);
void *device_upload(const void *data, size_t size);
void device_download(void *to, const void *from, size_t size);
void device_free(void *memory);

/* The same sequence for the same seed, everywhere. */
uint32_t random_next(uint64_t *seed);
void random_fill(uint64_t *seed, void *data, size_t size);
