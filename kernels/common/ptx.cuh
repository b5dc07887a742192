// The device features that have no spelling in C++. The tests' emulator replaces this one file.
#pragma once

#include <cstdint>

// The block's shared memory, as many bytes as the launch asked for.
__device__ __forceinline__ void *shared_memory_base() {
    extern __shared__ uint4 dynamic_shared[];
    return dynamic_shared;
}

// A warp's matrix product, sum[16x8] += a[16x32] * b[32x8], of signed by unsigned bytes. With
// g = lane / 4 and t = lane % 4, a lane holds
//   a[0], a[1]: rows g and g + 8, columns 4t to 4t + 3;  a[2], a[3]: the same, 16 columns on
//   b[0]: column g, rows 4t to 4t + 3;                   b[1]: the same, 16 rows on
//   sum[0], sum[1]: row g, columns 2t and 2t + 1;        sum[2], sum[3]: the same of row g + 8
__device__ __forceinline__ void warp_multiply_bytes(int32_t (&sum)[4], const uint32_t (&a)[4],
                                                    const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
    // Turing multiplies a quarter of that at a time.
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(sum[i % 2 * 2]), "+r"(sum[i % 2 * 2 + 1])
            : "r"(a[i]), "r"(b[i / 2]));
#endif
}

// The compiler cannot tell where a pointer that was read from memory leads, and would reach it
// through the slower generic instructions.
template <typename T>
__device__ __forceinline__ T *in_global_memory(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}
