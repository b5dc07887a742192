// Stands in for kernels/ptx.cuh, which describes each of these.
#pragma once

#include <cuda_runtime.h>

inline void *shared_memory_base() {
    return emulator::shared_memory();
}

inline void warp_multiply_bytes(int32_t (&sum)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    struct Fragments {
        int8_t a[4][4];
        uint8_t b[2][4];
    } mine;
    memcpy(mine.a, a, sizeof a);
    memcpy(mine.b, b, sizeof b);
    const Fragments *lanes = emulator::gather(emulator::Collective::MULTIPLY, ~0U, mine);
    const int g = emulator::lane() / 4, t = emulator::lane() % 4;
    for (int i = 0; i < 4; i++) {
        const Fragments *row = &lanes[4 * g], *column = &lanes[4 * (2 * t + i % 2)];
        auto total = static_cast<uint32_t>(sum[i]);
        for (int k = 0; k < 32; k++)
            total +=
                row[k / 4 % 4].a[k / 16 * 2 + i / 2][k % 4] * column[k / 4 % 4].b[k / 16][k % 4];
        sum[i] = static_cast<int32_t>(total);
    }
}

template <typename T>
T *in_global_memory(T *pointer) {
    return pointer;
}
