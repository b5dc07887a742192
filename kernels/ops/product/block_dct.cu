// A strip of one row of 8x8 blocks passes through shared memory: each thread multiplies a quad of
// columns, then single rows of blocks in place, and then stores its quad of every row.
#include "kernels/ops/product/block_dct.h"

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int STRIP_PIXELS = 256;

template <int Channels>
struct Strip {
    static constexpr int THREADS = STRIP_PIXELS * Channels / QUAD;
    FloatQuad rows[BLOCK_SIDE][THREADS + 1]; // an odd length puts the rows in different banks
};

// Multiplies `Count` interleaved vectors.
template <int Count>
DEVICE_FN void multiply(float (&values)[BLOCK_SIDE * Count], const block_matrix &matrix) {
    float sums[BLOCK_SIDE * Count] = {};
#pragma unroll
    for (int in = 0; in < BLOCK_SIDE; in++)
#pragma unroll
        for (int i = 0; i < BLOCK_SIDE * Count; i++)
            sums[i] = fmaf(matrix.weights[in][i / Count], values[in * Count + i % Count], sums[i]);
#pragma unroll
    for (int i = 0; i < BLOCK_SIDE * Count; i++)
        values[i] = sums[i];
}

// Two copies, so that the weights of whole blocks are constant operands.
template <int Count>
DEVICE_FN void multiply_either(float (&values)[BLOCK_SIDE * Count], bool is_whole,
                               const block_matrix &whole, const block_matrix &partial) {
    if (is_whole)
        multiply<Count>(values, whole);
    else
        multiply<Count>(values, partial);
}

template <typename Px, bool Whole>
DEVICE_FN void load_columns(float (&values)[BLOCK_SIDE * QUAD], QuadColumn<Px> column, int rows) {
#pragma unroll
    for (int row = 0; row < BLOCK_SIDE; row++) {
        const auto quad = column.template next<Whole>(Whole || row < rows);
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            values[row * QUAD + i] = sample_value<float>(quad, i);
    }
}

template <typename Px>
__global__ void __launch_bounds__(Strip<Px::CHANNELS>::THREADS)
    block_dct_kernel(Batch batch, const __grid_constant__ block_matrices whole) {
    constexpr int CHANNELS = Px::CHANNELS, THREADS = Strip<CHANNELS>::THREADS;
    const task task = batch.my_task();
    const int64_t x = batch.tile_x() * STRIP_PIXELS;
    const int64_t top = (task.out.rows.first / BLOCK_SIDE + batch.tile_y()) * BLOCK_SIDE;
    if (x >= task.out.width || top >= task.out.rows.end)
        return;
    const auto &partial = *static_cast<const block_matrices *>(task.tables);
    auto &strip = block_shared<Strip<CHANNELS>>();
    const int64_t first = x * CHANNELS + threadIdx.x * QUAD;
    const int rows = int(min64(BLOCK_SIDE, task.in.height - top));

    const QuadColumn<Px> column(task.in, top, first);
    float columns[BLOCK_SIDE * QUAD];
    if (column.is_whole() && rows == BLOCK_SIDE)
        load_columns<Px, true>(columns, column, rows);
    else
        load_columns<Px, false>(columns, column, rows);
    multiply_either<QUAD>(columns, rows == BLOCK_SIDE, whole.left, partial.left);
    store_quads(&strip.rows[0][threadIdx.x], columns, THREADS + 1);
    block_barrier();

#pragma unroll 1
    for (int block = threadIdx.x / BLOCK_SIDE; block < STRIP_PIXELS / BLOCK_SIDE;
         block += THREADS / BLOCK_SIDE) {
        FloatQuad *place =
            &strip.rows[threadIdx.x % BLOCK_SIDE][block * BLOCK_SIDE * CHANNELS / QUAD];
        float pixels[BLOCK_SIDE * CHANNELS];
        load_quads(pixels, place);
        multiply_either<CHANNELS>(pixels, x / BLOCK_SIDE + block != task.in.width / BLOCK_SIDE,
                                  whole.right, partial.right);
        store_quads(place, pixels);
    }
    block_barrier();

    const int end = int(min64(BLOCK_SIDE, task.out.rows.end - top));
    for (int row = int(max64(task.out.rows.first - top, 0)); row < end; row++) {
        float sums[QUAD];
        load_quads(sums, &strip.rows[row][threadIdx.x]);
        store_floats(view_row(&task.out, top + row), first, task.out.width * CHANNELS, sums);
    }
}

} // namespace

launch_status launch_block_dct(const launch *launch) {
    Extent extent = batch_extent(*launch);
    extent.y += BLOCK_SIDE - 1; // a band may start inside a block
    return with_any_layout(launch->in, [&](auto pixel) {
        using Shared = Strip<decltype(pixel)::CHANNELS>;
        const Tiling tiling = {tiles_over(extent, {STRIP_PIXELS, BLOCK_SIDE}),
                               dim3(Shared::THREADS), sizeof(Shared)};
        return launch_tiles("block DCT", block_dct_kernel<decltype(pixel)>, *launch, tiling,
                            *static_cast<const block_matrices *>(launch->params));
    });
}
