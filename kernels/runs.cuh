// For kernels whose threads each make a small rectangle of the output, on their own.
#pragma once

#include "kernels/launch.cuh"

constexpr int RUN_THREADS = 256;

// Gives a thread to each `share` of an area.
inline Tiling run_tiling(Extent area, Extent share) {
    const Extent threads = tiles_over(area, share);
    const dim3 block = block_for_width(threads.x, RUN_THREADS);
    return {tiles_over(threads, {block.x, block.y}), block};
}

// The top left corner of this thread's share, which may lie outside `out`.
DEVICE_FN Extent thread_place(const Batch &batch, const view &out, Extent share) {
    return {(batch.tile_x() * blockDim.x + threadIdx.x) * share.x,
            out.rows.first + (batch.tile_y() * blockDim.y + threadIdx.y) * share.y};
}
