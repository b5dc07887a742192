#include "kernels/ops/geometry/reorient.h"

#include "kernels/common/packet.cuh"
#include "kernels/common/runs.cuh"

namespace {

constexpr int PIECE_BYTES = 16; // the widest load or store

template <int Count>
using Bytes = Packet<uint8_t, Count>;

// Moving a pixel takes only its size, so RGBA8, gray+alpha16 and float gray share a kernel.
template <int PixelBytes>
struct Sized {
    static constexpr int BYTES = PixelBytes;
    // A run is the fewest pixels that fill whole pieces.
    static constexpr int RUN_BYTES = BYTES % 3 == 0 ? 3 * PIECE_BYTES : PIECE_BYTES;
    static constexpr int RUN_PIXELS = RUN_BYTES / BYTES;
    // The widest part of a pixel that never straddles two words.
    using Unit = std::conditional_t<BYTES % 4 == 0, uint32_t,
                                    std::conditional_t<BYTES % 2 == 0, uint16_t, uint8_t>>;
    static constexpr int UNITS = BYTES / sizeof(Unit);
    using Run = Packet<Unit, RUN_PIXELS * UNITS>;
    using Store = RunStore<uint8_t, RUN_BYTES, (RUN_BYTES > PIECE_BYTES)>;
};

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

template <typename To, typename From>
DEVICE_FN To repack(const From &from) {
    To to;
#pragma unroll
    for (int i = 0; i < To::WORDS; i++)
        to.words[i] = from.words[i];
    return to;
}

template <int Words, int Count>
DEVICE_FN void shift_words_if(bool condition, Bytes<Count> &packet) {
#pragma unroll
    for (int i = 0; i < Bytes<Count>::WORDS - Words; i++)
        packet.words[i] = condition ? packet.words[i + Words] : packet.words[i];
}

// Moves the bytes of a packet down by less than a piece, without indexing registers at run time.
template <int Count>
DEVICE_FN void shift_down(Bytes<Count> &packet, int bytes) {
    shift_words_if<2>(bytes & 8, packet);
    shift_words_if<1>(bytes & 4, packet);
#pragma unroll
    for (int i = 0; i < Bytes<Count>::WORDS - 1; i++)
        packet.words[i] = __funnelshift_r(packet.words[i], packet.words[i + 1], bytes % 4 * 8);
}

// The run that starts at pixel x of a row, in aligned pieces wherever it starts. What lies outside
// the row, on either side, is zero.
template <typename P>
DEVICE_FN typename P::Run load_run(const uint8_t *row, int64_t x, int64_t width) {
    const int64_t first = x * P::BYTES, length = width * P::BYTES;
    const int skew = static_cast<int>((reinterpret_cast<uintptr_t>(row) + first) % PIECE_BYTES);
    typename P::Run run;
    if (skew == 0 && first >= 0 && first + P::RUN_BYTES <= length) {
        run.load_aligned(row + first);
        return run;
    }
    Bytes<P::RUN_BYTES + PIECE_BYTES> around;
    if (first >= skew && first - skew + around.BYTES <= length) {
        around.load_aligned(row + first - skew);
        shift_down(around, skew);
        return repack<typename P::Run>(around);
    }
    const int begin = static_cast<int>(clamp64(-first, 0, P::RUN_BYTES));
    const int end = static_cast<int>(clamp64(length - first, 0, P::RUN_BYTES));
#pragma unroll
    for (int i = 0; i < P::RUN_BYTES; i++)
        around.set(i, i >= begin && i < end ? row[first + i] : 0);
    return repack<typename P::Run>(around);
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
__global__ void __launch_bounds__(Tile<P>::THREADS)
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
