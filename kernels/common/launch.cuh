// The one place that launches kernels, and the way a block finds its image and tile.
#pragma once

#include <initializer_list>

#include "kernels/common/intrinsics.cuh"
#include "kernels/common/launch.h"

struct Geometry {
    dim3 grid, block;
    size_t shared_bytes;
};

template <typename... Params, typename... Args>
launch_status launch_kernel(const char *name, void (*kernel)(Params...), const Geometry &geometry,
                            void *stream, const Args &...args) {
    constexpr size_t SHARED_BYTES_WITHOUT_ASKING = 48 << 10;
    if (geometry.shared_bytes > SHARED_BYTES_WITHOUT_ASKING) {
        const cudaError_t error =
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(geometry.shared_bytes));
        if (error != cudaSuccess)
            return {error, name};
    }
    cudaLaunchConfig_t config = {};
    config.gridDim = geometry.grid;
    config.blockDim = geometry.block;
    config.dynamicSmemBytes = geometry.shared_bytes;
    config.stream = static_cast<cudaStream_t>(stream);
    return {cudaLaunchKernelEx(&config, kernel, args...), name};
}

// The first parameter of every image kernel. The grid covers the largest image of the batch, so a
// block may find its tile outside its own image.
struct Batch {
    task only;         // travels with the launch, so that one image needs no copy to the device
    const task *table; // or one task for each grid.z
    int64_t first_tile_y;

    DEVICE_FN task my_task() const {
        task mine = table ? table[blockIdx.z] : only;
        mine.in.data = in_global_memory(mine.in.data);
        mine.out.data = in_global_memory(mine.out.data);
        mine.tables = in_global_memory(mine.tables);
        return mine;
    }
    DEVICE_FN int64_t tile_x() const {
        return blockIdx.x;
    }
    // Counted from the band's first row.
    DEVICE_FN int64_t tile_y() const {
        return first_tile_y + blockIdx.y;
    }
};

// A width in pixels and a height in rows, or both in tiles.
struct Extent {
    int64_t x, y;
};

// The smallest extent that holds one side, in or out, of every task.
inline Extent batch_extent(const launch &launch, view task::*side = &task::out) {
    Extent extent = {0, 0};
    for (int i = 0; i < launch.count; i++) {
        const view &band = launch.tasks[i].*side;
        extent = {max64(extent.x, band.width), max64(extent.y, row_count(band.rows))};
    }
    return extent;
}

// Whether every row of every task, in and out, starts on a multiple of 16 bytes.
inline bool rows_are_aligned(const launch &launch) {
    uintptr_t low_bits = 0;
    for (int i = 0; i < launch.count; i++)
        for (const view &band : {launch.tasks[i].in, launch.tasks[i].out})
            low_bits |= reinterpret_cast<uintptr_t>(band.data) | static_cast<uintptr_t>(band.pitch);
    return low_bits % 16 == 0;
}

constexpr int64_t BLOCKS_TO_FILL_A_GPU = 256;

struct Tiling {
    Extent tiles;
    dim3 block;
    size_t shared_bytes = 0;
};

inline Extent tiles_over(Extent area, Extent tile) {
    return {ceil_div(area.x, tile.x), ceil_div(area.y, tile.y)};
}

// A block of `threads`, a power of two, that is taller where fewer than that fit across.
inline dim3 block_for_width(int64_t threads_across, unsigned threads) {
    unsigned width = 1;
    while (width < threads && width < threads_across)
        width *= 2;
    return {width, threads / width};
}

// Runs a block for each tile of each image, in as many launches as the limits of a grid demand.
template <typename... Params, typename... Args>
launch_status launch_tiles(const char *name, void (*kernel)(Batch, Params...), const launch &launch,
                           const Tiling &tiling, const Args &...args) {
    constexpr int64_t GRID_LIMIT = 65535; // of y and z
    for (int64_t z = 0; z < launch.count; z += GRID_LIMIT) {
        for (int64_t y = 0; y < tiling.tiles.y; y += GRID_LIMIT) {
            const Batch batch = {launch.tasks[0],
                                 launch.count > 1 ? launch.device_tasks + z : nullptr, y};
            const dim3 grid(static_cast<unsigned>(tiling.tiles.x),
                            static_cast<unsigned>(min64(tiling.tiles.y - y, GRID_LIMIT)),
                            static_cast<unsigned>(min64(launch.count - z, GRID_LIMIT)));
            const launch_status status =
                launch_kernel(name, kernel, {grid, tiling.block, tiling.shared_bytes},
                              launch.stream, batch, args...);
            if (status.error)
                return status;
        }
    }
    return {cudaSuccess, name};
}
