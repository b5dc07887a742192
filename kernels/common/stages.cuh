// How a stage of a codec spreads over a batch of mixed sizes.
#pragma once

#include "kernels/common/codec.h"
#include "kernels/common/launch.cuh"

template <typename Image>
struct StageGeometry {
    int64_t (*blocks_for)(const Image &);
    unsigned threads;
    size_t shared_bytes;
};

template <typename Image>
int64_t one_block(const Image &) {
    return 1;
}

// Runs `kernel` with grid.y over the images and grid.x over the blocks of the largest, so a block
// may have nothing to do. The batch is cut where such blocks would cost more than another launch.
template <typename Image, typename CodecBatch, typename... Params, typename... Args>
launch_status launch_stage(const char *name, void (*kernel)(const Image *, Params...),
                           const CodecBatch &batch, const StageGeometry<Image> &geometry,
                           const Args &...args) {
    constexpr int64_t GRID_LIMIT = 65535, BLOCKS_PER_BUSY_BLOCK = 8, BLOCKS_PER_LAUNCH = 16384;
    for (int first = 0, count = 0; first < batch.count; first += count) {
        int64_t widest = 0, busy = 0;
        for (count = 0; first + count < batch.count && count < GRID_LIMIT; count++) {
            const int64_t blocks = geometry.blocks_for(batch.images[first + count]);
            busy += blocks;
            if (max64(widest, blocks) * (count + 1) >
                busy * BLOCKS_PER_BUSY_BLOCK + BLOCKS_PER_LAUNCH)
                break;
            widest = max64(widest, blocks);
        }
        const dim3 grid(static_cast<unsigned>(widest), static_cast<unsigned>(count));
        const launch_status status =
            launch_kernel(name, kernel, {grid, geometry.threads, geometry.shared_bytes},
                          batch.stream, batch.device_images + first, args...);
        if (status.error)
            return status;
    }
    return {cudaSuccess, name};
}
