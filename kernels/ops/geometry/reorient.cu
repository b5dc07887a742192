#include "kernels/ops/geometry/reorient.h"

#include "kernels/ops/geometry/load_run.cuh"

namespace {

template <int Size, int... Others, typename Use>
launch_status with_size_among(int size, Use use) {
    if constexpr (sizeof...(Others) > 0)
        if (size != Size)
            return with_size_among<Others...>(size, use);
    return use(Sized<Size>());
}

template <typename Use>
launch_status with_pixel_size(layout layout, Use use) {
    return with_size_among<1, 2, 3, 4, 6, 8, 12, 16>(pixel_bytes(layout), use);
}

template <typename P>
DEVICE_FN typename P::Run reversed(const typename P::Run &run) {
    typename P::Run result;
#pragma unroll
    for (int i = 0; i < P::RUN_PIXELS * P::UNITS; i++)
        result.set(i, run.get((P::RUN_PIXELS - 1 - i / P::UNITS) * P::UNITS + i % P::UNITS));
    return result;
}

DEVICE_FN const uint8_t *source_row(const view &in, int64_t y, bool reverse) {
    return view_row(&in, reverse ? in.height - 1 - y : y);
}

// Crops, or flips top to bottom. Neither needs to know where in a row one pixel ends.
__global__ void copy_rows_kernel(Batch batch, int pixel_size, bool cropping) {
    const task task = batch.my_task();
    const auto [first, y] = thread_place(batch, task.out, {PIECE_BYTES, 1});
    const int64_t length = task.out.width * pixel_size;
    if (first >= length || y >= task.out.rows.end)
        return;
    const crop_origin origin =
        cropping ? *static_cast<const crop_origin *>(task.tables) : crop_origin{0, 0};
    load_run<Sized<1>>(source_row(task.in, origin.y + y, !cropping), origin.x * pixel_size + first,
                       task.in.width * pixel_size)
        .store(view_row(&task.out, y), first, length);
}

template <typename P>
__global__ void mirror_kernel(Batch batch, bool reverse_rows) {
    const task task = batch.my_task();
    const auto [x, y] = thread_place(batch, task.out, {P::RUN_PIXELS, 1});
    const int64_t width = task.out.width;
    if (x >= width || y >= task.out.rows.end)
        return;
    const auto run =
        load_run<P>(source_row(task.in, y, reverse_rows), width - x - P::RUN_PIXELS, width);
    P::Store::store(repack<Bytes<P::RUN_BYTES>>(reversed<P>(run)), view_row(&task.out, y),
                    x * P::BYTES, width * P::BYTES);
}

// A square of the input, which is scattered into shared memory with its columns as lines, so that
// both the loads and the stores are whole pieces of rows.
template <typename P>
struct Tile {
    static constexpr int THREADS = 256;
    static constexpr int SIDE = P::BYTES == 1 ? 128 : P::BYTES <= 4 ? 64 : 32;
    static constexpr int RUNS = SIDE / P::RUN_PIXELS; // in a row
    static constexpr int LINE_BYTES = SIDE * P::BYTES;
    // A warp writes a few pixels to one line of each run. This gap after a run's lines puts the
    // next run's on other banks.
    static constexpr int GAP_BYTES =
        (WARP_LANES / RUNS * P::BYTES + PIECE_BYTES - 1) / PIECE_BYTES * PIECE_BYTES;

    alignas(PIECE_BYTES) uint8_t bytes[SIDE * LINE_BYTES + RUNS * GAP_BYTES];

    DEVICE_FN uint8_t *line(int run, int pixel) {
        return bytes + run * (P::RUN_PIXELS * LINE_BYTES + GAP_BYTES) + pixel * LINE_BYTES;
    }

    // Takes the square whose corner is at `column` and `row`; the rows count in reading order.
    DEVICE_FN void fill(const view &in, int64_t column, int64_t row, bool reverse_rows) {
        const int run = threadIdx.x % RUNS;
        const int rows = static_cast<int>(min64(SIDE, in.height - row));
#pragma unroll 1
        for (int top = 0; top < SIDE; top += THREADS / RUNS)
            if (const int y = top + threadIdx.x / RUNS; y < rows)
                scatter(load_run<P>(source_row(in, row + y, reverse_rows),
                                    column + run * P::RUN_PIXELS, in.width),
                        run, y);
    }

    DEVICE_FN void scatter(const typename P::Run &pixels, int run, int y) {
#pragma unroll
        for (int i = 0; i < P::RUN_PIXELS * P::UNITS; i++)
            reinterpret_cast<typename P::Unit *>(
                line(run, i / P::UNITS))[y * P::UNITS + i % P::UNITS] = pixels.get(i);
    }

    DEVICE_FN void drain(const view &out, int64_t x, int64_t y, bool reverse_lines) {
        constexpr int PIECES = LINE_BYTES / PIECE_BYTES;
        const int rows = static_cast<int>(min64(SIDE, out.rows.end - y));
        for (int i = threadIdx.x; i < rows * PIECES; i += THREADS) {
            const int row = i / PIECES, offset = i % PIECES * PIECE_BYTES;
            const int column = reverse_lines ? SIDE - 1 - row : row;
            Bytes<PIECE_BYTES> piece;
            piece.load_aligned(line(column / P::RUN_PIXELS, column % P::RUN_PIXELS) + offset);
            piece.store(view_row(&out, y + row), x * P::BYTES + offset, out.width * P::BYTES);
        }
    }
};

template <typename P>
__global__ void __launch_bounds__(Tile<P>::THREADS, RESIDENT_THREADS / Tile<P>::THREADS)
    transpose_kernel(Batch batch, reversal reverse) {
    constexpr int SIDE = Tile<P>::SIDE;
    const task task = batch.my_task();
    const int64_t x = batch.tile_x() * SIDE, y = task.out.rows.first + batch.tile_y() * SIDE;
    if (x >= task.out.width || y >= task.out.rows.end)
        return;
    auto &tile = block_shared<Tile<P>>();
    tile.fill(task.in, reverse.columns ? task.in.width - y - SIDE : y, x, reverse.rows);
    block_barrier();
    tile.drain(task.out, x, y, reverse.columns);
}

launch_status launch_copy_rows(const char *name, const launch &launch, bool cropping) {
    const int size = pixel_bytes(launch.in);
    const Extent pixels = batch_extent(launch);
    return launch_tiles(name, copy_rows_kernel, launch,
                        run_tiling({pixels.x * size, pixels.y}, {PIECE_BYTES, 1}), size, cropping);
}

} // namespace

launch_status launch_crop(const launch *launch) {
    return launch_copy_rows("crop", *launch, true);
}

launch_status launch_flip(const launch *launch) {
    const reversal reverse = *static_cast<const reversal *>(launch->params);
    if (!reverse.columns)
        return launch_copy_rows("flip", *launch, false);
    return with_pixel_size(launch->in, [&](auto pixel) {
        using P = decltype(pixel);
        return launch_tiles(
            "mirror", mirror_kernel<P>, *launch,
            run_tiling(batch_extent(*launch), {P::RUN_PIXELS, 1}, P::Store::SHARED_BYTES),
            reverse.rows);
    });
}

launch_status launch_transpose(const launch *launch) {
    return with_pixel_size(launch->in, [&](auto pixel) {
        using P = decltype(pixel);
        using T = Tile<P>;
        const Tiling tiling = {tiles_over(batch_extent(*launch), {T::SIDE, T::SIDE}),
                               dim3(T::THREADS), sizeof(T)};
        return launch_tiles("transpose", transpose_kernel<P>, *launch, tiling,
                            *static_cast<const reversal *>(launch->params));
    });
}
