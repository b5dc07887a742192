// Those of CUDA's vector types that the kernels use, with the alignment that a device demands.
#pragma once

struct uint3 {
    unsigned x, y, z;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
        : x(width), y(height), z(depth) {
    }
};
