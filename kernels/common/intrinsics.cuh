// Warp, barrier and shared-memory primitives. Every lane of a warp takes part in each warp_ call.
#pragma once

#include <cuda_runtime.h>

#include "kernels/common/ptx.cuh"

#define DEVICE_FN __device__ __forceinline__

constexpr int WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

// That a multiprocessor holds at once; on other GPUs, at least as many.
#if defined(__CUDA_ARCH__) &&                                                                      \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
constexpr int RESIDENT_THREADS = 2048;
#else
constexpr int RESIDENT_THREADS = 1024;
#endif

// A kernel keeps all of its shared memory in one struct, and is launched with that struct's size.
template <typename Shared>
DEVICE_FN Shared &block_shared() {
    return *static_cast<Shared *>(shared_memory_base());
}

DEVICE_FN void block_barrier() {
    __syncthreads();
}

// A barrier that also tells whether any thread of the block passed true.
DEVICE_FN bool block_any(bool condition) {
    return __syncthreads_or(condition) != 0;
}

DEVICE_FN void warp_barrier() {
    __syncwarp();
}

// For blocks whose width is a multiple of a warp.
DEVICE_FN int lane_index() {
    return static_cast<int>(threadIdx.x % WARP_LANES);
}

// Bit i tells whether lane i passed true.
DEVICE_FN unsigned warp_ballot(bool condition) {
    return __ballot_sync(ALL_LANES, condition);
}

template <typename T>
DEVICE_FN T warp_read(T value, int lane) {
    return __shfl_sync(ALL_LANES, value, lane);
}

// The value of the lane `distance` lower, or the caller's own where there is none.
template <typename T>
DEVICE_FN T warp_read_lower(T value, unsigned distance = 1) {
    return __shfl_up_sync(ALL_LANES, value, distance);
}

// Gives every lane the combination of all lanes' values.
template <typename T, typename Combine>
DEVICE_FN T warp_reduce(T value, Combine combine) {
#pragma unroll
    for (int mask = WARP_LANES / 2; mask > 0; mask /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, mask));
    return value;
}

template <typename T>
DEVICE_FN T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

// The sum over this lane and all lower ones.
template <typename T>
DEVICE_FN T warp_inclusive_sum(T value) {
#pragma unroll
    for (int distance = 1; distance < WARP_LANES; distance *= 2) {
        const T lower = warp_read_lower(value, distance);
        if (lane_index() >= distance)
            value += lower;
    }
    return value;
}

// The sum over all lower threads of a one-dimensional block, which all call this together.
// `warp_totals` is shared memory, one element a warp, and is free again on return.
template <typename T, int Warps>
DEVICE_FN T block_exclusive_sum(T value, T (&warp_totals)[Warps], T &total) {
    const int warp = static_cast<int>(threadIdx.x / WARP_LANES);
    const T inclusive = warp_inclusive_sum(value);
    if (lane_index() == WARP_LANES - 1)
        warp_totals[warp] = inclusive;
    block_barrier();
    const T through_warp = warp_inclusive_sum(lane_index() < Warps ? warp_totals[lane_index()] : 0);
    total = warp_read(through_warp, Warps - 1);
    const T before_warp = warp_read(through_warp, warp) - warp_totals[warp];
    block_barrier();
    return before_warp + inclusive - value;
}
