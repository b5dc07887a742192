// A block makes a square tile of the result, of which each thread keeps a part in registers. It
// goes through the depth in slices: while one is multiplied from shared memory, the next is on its
// way from device memory into a second buffer.
#include "kernels/ops/product/dense.h"

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int TILE = 128;
constexpr int SLICE = 8;
// A thread's sums are squares of QUAD, interleaved with those of the other lanes of its warp.
constexpr int THREAD_ROWS = 16, THREAD_COLUMNS = 8;
constexpr int LANES_DOWN = 4, LANES_ACROSS = WARP_LANES / LANES_DOWN;
constexpr int WARP_ROWS = LANES_DOWN * THREAD_ROWS, WARP_COLUMNS = LANES_ACROSS * THREAD_COLUMNS;
constexpr int THREADS = TILE * TILE / (THREAD_ROWS * THREAD_COLUMNS);
constexpr int TILE_QUADS = TILE / QUAD;
constexpr int FETCHES = SLICE * TILE_QUADS / THREADS; // a thread's quads of a slice of each operand

struct Slice {
    FloatQuad a[SLICE][TILE_QUADS + 1]; // transposed; the odd length spreads that over the banks
    FloatQuad b[SLICE][TILE_QUADS];
};

struct Buffers {
    Slice slices[2];
};

using Quad = Packet<float, QUAD>;

// Carries a thread's share of each slice into shared memory. Rows and columns past the edge of the
// result repeat earlier ones, since their sums are never stored; the depth is padded with zeros.
class Fetcher {
  public:
    DEVICE_FN Fetcher(const dense_product &product, int64_t row, int64_t column)
        : b_pitch(product.b.pitch), a_stride(product.a.interleave), depth(product.depth) {
#pragma unroll
        for (int i = 0; i < A_ROWS; i++)
            a_rows[i] =
                operand_row(product.a, min64(row + a_row(i), product.rows - 1)) + a_k(0) * a_stride;
        const int64_t own = column + b_quad() * QUAD, first = own < product.columns ? own : column;
        b_row = product.b.data + b_k(0) * b_pitch + first * int64_t(sizeof(float));
        b_inside = int(min64(product.columns - first, QUAD));
        const bool whole =
            a_stride == 1 && b_inside == QUAD && is_aligned(product.a) && is_aligned(product.b);
        whole_depth = block_any(!whole) ? 0 : depth;
    }

    // Whether the whole block can fetch the slice from k on in aligned quads.
    DEVICE_FN bool is_whole(int k) const {
        return k + SLICE <= whole_depth;
    }

    // Slices are fetched in order.
    template <bool Whole>
    DEVICE_FN void fetch(int k) {
        if constexpr (Whole) {
#pragma unroll
            for (int i = 0; i < FETCHES; i++) {
                a[i].load_aligned(a_rows[i % A_ROWS] + k + (a_k(i) - a_k(0)));
                b[i].load_aligned(b_row + (b_k(i) - b_k(0)) * b_pitch);
            }
        } else {
#pragma unroll
            for (int i = 0; i < FETCHES; i++) {
                const float *from = a_rows[i % A_ROWS] + (k + a_k(i) - a_k(0)) * a_stride;
#pragma unroll
                for (int j = 0; j < QUAD; j++)
                    a[i].set(j, k + a_k(i) + j < depth ? from[j * a_stride] : 0);
                b[i].load_unaligned(b_row + (b_k(i) - b_k(0)) * b_pitch,
                                    k + b_k(i) < depth ? b_inside : 0);
            }
        }
        b_row += SLICE * b_pitch;
    }

    DEVICE_FN void deliver(Slice &slice) const {
#pragma unroll
        for (int i = 0; i < FETCHES; i++) {
            const int row = a_row(i % A_ROWS);
#pragma unroll
            for (int j = 0; j < QUAD; j++)
                slice.a[a_k(i) + j][row / QUAD].values[row % QUAD] = a[i].get(j);
            b[i].store_aligned(&slice.b[b_k(i)][b_quad()]);
        }
    }

  private:
    // Two lanes share a row of a: 32 bytes, the least that device memory delivers.
    static constexpr int A_ROWS = 2 * TILE / THREADS;

    static DEVICE_FN int a_row(int i) {
        return threadIdx.x / 2 + i * (THREADS / 2);
    }
    static DEVICE_FN int a_k(int i) {
        return (threadIdx.x % 2 + i / A_ROWS * 2) * QUAD;
    }
    static DEVICE_FN int b_quad() {
        return threadIdx.x % TILE_QUADS;
    }
    static DEVICE_FN int b_k(int i) {
        return threadIdx.x / TILE_QUADS + i * (THREADS / TILE_QUADS);
    }
    static DEVICE_FN bool is_aligned(const operand &operand) {
        return Quad::is_aligned(operand.data) && operand.pitch % Quad::PIECE_BYTES == 0;
    }

    const float *a_rows[A_ROWS];
    const uint8_t *b_row;
    int64_t b_pitch;
    int a_stride, b_inside, depth, whole_depth;
    Quad a[FETCHES], b[FETCHES];
};

// The first of a thread's rows and columns in the tile, in quads.
DEVICE_FN int row_quad() {
    return threadIdx.x / WARP_LANES / (TILE / WARP_COLUMNS) * (WARP_ROWS / QUAD) +
           lane_index() / (2 * LANES_ACROSS) * 2 + lane_index() % 2;
}

DEVICE_FN int column_quad() {
    return threadIdx.x / WARP_LANES % (TILE / WARP_COLUMNS) * (WARP_COLUMNS / QUAD) +
           lane_index() / 2 % LANES_ACROSS;
}

// A thread's operands for one k.
struct Factors {
    float a[THREAD_ROWS], b[THREAD_COLUMNS];

    DEVICE_FN void load(const Slice &slice, int k) {
        load_quads(a, &slice.a[k][row_quad()], LANES_DOWN);
        load_quads(b, &slice.b[k][column_quad()], LANES_ACROSS);
    }
};

using Sums = float[THREAD_ROWS][THREAD_COLUMNS];

DEVICE_FN void add_products(Sums &sums, const Factors &factors) {
#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i++) {
#pragma unroll
        for (int step = 0; step < THREAD_COLUMNS; step++) {
            // Back and forth, so that each multiply-add shares an operand with the one before.
            const int j = i % 2 ? THREAD_COLUMNS - 1 - step : step;
            sums[i][j] = fmaf(factors.a[i], factors.b[j], sums[i][j]);
        }
    }
}

// Multiplies one slice, whose first factors are loaded, and gets the next to that point.
template <bool Whole>
DEVICE_FN void add_slice(Sums &sums, Factors (&factors)[2], Fetcher &fetcher, int k) {
    Slice *slices = block_shared<Buffers>().slices;
    const Slice &current = slices[k / SLICE % 2];
    Slice &next = slices[1 - k / SLICE % 2];
#pragma unroll
    for (int i = 0; i < SLICE - 1; i++) {
        factors[(i + 1) % 2].load(current, i + 1);
        add_products(sums, factors[i % 2]);
    }
    fetcher.deliver(next);
    // Any later, and the compiler would put these loads off until they are needed.
    fetcher.fetch<Whole>(k + 2 * SLICE);
    block_barrier();
    // The last products hide the wait for these.
    factors[0].load(next, 0);
    add_products(sums, factors[1]);
}

DEVICE_FN void store_sums(const Sums &sums, const dense_product &product, int64_t top,
                          int64_t left) {
    const int64_t first = left + column_quad() * QUAD;
    const int inside = int(min64(product.columns - first, TILE)), stride = product.c.interleave;
#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int64_t row = top + (row_quad() + i / QUAD * LANES_DOWN) * QUAD + i % QUAD;
        if (row >= product.rows)
            return;
        float *to = operand_row(product.c, row) + first * stride;
#pragma unroll
        for (int j = 0; j < THREAD_COLUMNS; j++) {
            const int column = j / QUAD * LANES_ACROSS * QUAD + j % QUAD;
            if (column < inside)
                to[column * stride] = sum_to_float(sums[i][j]);
        }
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    dense_kernel(Batch batch, dense_side side, int channels) {
    const task task = batch.my_task();
    const dense_product product = dense_product_of(&task, side, channels);
    const int64_t top = batch.tile_y() * TILE, left = batch.tile_x() * TILE;
    if (top >= product.rows || left >= product.columns)
        return;
    Slice &first = block_shared<Buffers>().slices[0];
    Fetcher fetcher(product, top, left);
    Sums sums = {};
    Factors factors[2];
    fetcher.fetch<false>(0);
    fetcher.deliver(first);
    fetcher.fetch<false>(SLICE);
    block_barrier();
    factors[0].load(first, 0);
    int k = 0;
    for (; fetcher.is_whole(k + 2 * SLICE); k += SLICE)
        add_slice<true>(sums, factors, fetcher, k);
    for (; k < product.depth; k += SLICE)
        add_slice<false>(sums, factors, fetcher, k);
    store_sums(sums, product, top, left);
}

} // namespace

launch_status launch_dense(const launch *launch) {
    const dense_side side = *static_cast<const dense_side *>(launch->params);
    const int channels = launch->in.channels;
    Extent extent = batch_extent(*launch);
    (side == DENSE_LEFT ? extent.x : extent.y) *= channels;
    const Tiling tiling = {tiles_over(extent, {TILE, TILE}), dim3(THREADS), sizeof(Buffers)};
    return launch_tiles("dense product", dense_kernel, *launch, tiling, side, channels);
}
