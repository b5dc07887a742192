/* Lets one definition of a formula serve C on the host and CUDA on the device. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SHARED_FN static __host__ __device__ __forceinline__
#else
#define SHARED_FN static inline __attribute__((always_inline))
#endif

/* Before a short loop whose counter must become a constant. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE extern
#endif
