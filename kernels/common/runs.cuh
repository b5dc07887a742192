// For kernels whose threads each make a small rectangle of the output, on their own.
#pragma once

#include "kernels/common/launch.cuh"
#include "kernels/common/packet.cuh"

constexpr int RUN_THREADS = 256;

// Gives a thread to each `share` of an area.
inline Tiling run_tiling(Extent area, Extent share, size_t shared_bytes = 0) {
    const Extent threads = tiles_over(area, share);
    const dim3 block = block_for_width(threads.x, RUN_THREADS);
    return {tiles_over(threads, {block.x, block.y}), block, shared_bytes};
}

// The top left corner of this thread's share, which may lie outside `out`.
DEVICE_FN Extent thread_place(const Batch &batch, const view &out, Extent share) {
    return {(batch.tile_x() * blockDim.x + threadIdx.x) * share.x,
            out.rows.first + (batch.tile_y() * blockDim.y + threadIdx.y) * share.y};
}

// Stores packets that neighbouring threads hold of one row. Stored directly, packets of several
// pieces would fill half of each 32-byte sector at a time, so a warp first deals its pieces out.
template <typename Sample, int Count, bool Deals>
struct RunStore {
    using Run = Packet<Sample, Count>;
    using Piece = Packet<uint32_t, 4>;
    static constexpr int PIECES = Run::BYTES / Piece::BYTES;
    static constexpr size_t SHARED_BYTES = Deals ? RUN_THREADS * Run::BYTES : 0;

    struct Shared {
        alignas(Piece::BYTES) uint8_t of_warp[RUN_THREADS / WARP_LANES][WARP_LANES * Run::BYTES];
    };

    // As Packet::store. All threads of a warp that lie inside the row call this together.
    static DEVICE_FN void store(const Run &run, uint8_t *row, int64_t first, int64_t length) {
        const int lane = lane_index();
        const int64_t warp_first = first - lane * Count;
        uint8_t *to = row + warp_first * static_cast<int>(sizeof(Sample));
        if (!Deals || blockDim.x < WARP_LANES || warp_first + WARP_LANES * Count > length ||
            !Piece::is_aligned(to))
            return run.store(row, first, length);
        uint8_t *dealt =
            block_shared<Shared>().of_warp[(threadIdx.y * blockDim.x + threadIdx.x) / WARP_LANES];
        run.store_aligned(dealt + lane * Run::BYTES);
        warp_barrier();
#pragma unroll
        for (int i = 0; i < PIECES; i++) {
            Piece piece;
            piece.load_aligned(dealt + (i * WARP_LANES + lane) * Piece::BYTES);
            piece.store_aligned(to + (i * WARP_LANES + lane) * Piece::BYTES);
        }
        warp_barrier();
    }
};
