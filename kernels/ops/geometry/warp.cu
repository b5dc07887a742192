// A block makes a tile. Where the tile's taps lie in a small box inside the picture, it
// copies that box to shared memory in whole rows, and then no tap needs a test or a scattered load.
#include "kernels/ops/geometry/warp.h"

#include <cuda_pipeline_primitives.h>

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"

namespace {

constexpr int PIECE_BYTES = 16;
// A warp makes 4 by 8 pixels at a time, whose taps lie close together at any angle.
constexpr int THREADS = 128, THREADS_PER_ROW = 4, ROWS_AT_ONCE = THREADS / THREADS_PER_ROW;

// An odd number of pieces, so that neighbouring rows start in different banks.
constexpr int pitch_for(int bytes) {
    return ((bytes + PIECE_BYTES - 1) / PIECE_BYTES | 1) * PIECE_BYTES;
}

template <typename P>
struct Tile {
    // As large as leaves room for several blocks, since finding the box is work for each thread.
    static constexpr int WIDTH = P::BYTES <= 4 ? 64 : 32, HEIGHT = P::BYTES <= 1 ? 64 : 32;
    // The diagonal with its taps, which holds the tile at any angle.
    static constexpr int BOX_SIDE =
        (WIDTH == HEIGHT ? WIDTH * 17 / 12 : WIDTH * 9 / 8) + MAX_WARP_TAPS + 3;
    static constexpr int ROW_PIECES = WIDTH * P::BYTES / PIECE_BYTES;
    static constexpr int BOX_PITCH = pitch_for(BOX_SIDE * P::BYTES + PIECE_BYTES);
    static constexpr int PIECE_SAMPLES = PIECE_BYTES / sizeof(typename P::Sample);
    using Piece = Packet<typename P::Sample, PIECE_SAMPLES>;

    alignas(PIECE_BYTES) uint8_t box[BOX_SIDE * BOX_PITCH];
    alignas(PIECE_BYTES) uint8_t result[HEIGHT][pitch_for(WIDTH * P::BYTES)];
};

struct alignas(PIECE_BYTES) AlignedSurround : surround {};

// Around the taps of an area of the output. False where the horizon crosses it.
template <int Taps>
DEVICE_FN bool find_box(const homography &map, const warp_box &area, warp_box &box) {
    int side;
    box = corner_box(&map, area, lane_index() % 4, Taps, &side);
#pragma unroll
    for (int bit = 1; bit < 4; bit *= 2) {
        const auto other = [&](int edge) { return warp_read(edge, lane_index() ^ bit); };
        box = spanning(box, {other(box.left), other(box.top), other(box.right), other(box.bottom)});
    }
    return warp_ballot(side > 0) == ALL_LANES || warp_ballot(side < 0) == ALL_LANES;
}

template <typename P>
DEVICE_FN bool can_stage(const warp_box &box, const view &in) {
    return box.left >= 0 && box.right <= in.width && box.top >= in.rows.first &&
           box.bottom <= in.rows.end && box.right - box.left <= Tile<P>::BOX_SIDE &&
           box.bottom - box.top <= Tile<P>::BOX_SIDE;
}

DEVICE_FN bool has_aligned_rows(const view &band) {
    return (reinterpret_cast<uintptr_t>(band.data) | band.pitch) % PIECE_BYTES == 0;
}

// Returns where in the shared box the top left pixel lies.
template <typename P>
DEVICE_FN int stage(const warp_box &box, const view &in) {
    using T = Tile<P>;
    constexpr int ACROSS = 8, DOWN = THREADS / ACROSS;
    const int64_t start = int64_t{box.left} * P::BYTES, length = in.width * P::BYTES;
    const int skew = static_cast<int>(start % PIECE_BYTES), first_row = threadIdx.x / ACROSS;
    const int size = skew + (box.right - box.left) * P::BYTES,
              rows = box.bottom - box.top - first_row;
    const uint8_t *from = view_row(&in, box.top) + first_row * in.pitch + (start - skew);
    uint8_t *to = block_shared<T>().box + first_row * T::BOX_PITCH;
#pragma unroll 1
    for (int at = threadIdx.x % ACROSS * PIECE_BYTES; at < size; at += ACROSS * PIECE_BYTES) {
        const int64_t left_in_row = length - (start - skew + at);
        if (has_aligned_rows(in) && left_in_row >= PIECE_BYTES) {
            const uint8_t *piece = from + at;
#pragma unroll 1
            for (int row = 0; row < rows; row += DOWN, piece += DOWN * in.pitch)
                __pipeline_memcpy_async(to + row * T::BOX_PITCH + at, piece, PIECE_BYTES);
            continue;
        }
#pragma unroll 1
        for (int row = 0; row < rows; row += DOWN) {
            typename T::Piece piece;
            piece.load(from + row * in.pitch + at, 0, left_in_row / sizeof(typename P::Sample));
            piece.store_aligned(to + row * T::BOX_PITCH + at);
        }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    block_barrier();
    return skew;
}

// `tap(row, column, channel)` gives a sample, counted from the first tap.
template <typename P, int Taps, typename Tap>
DEVICE_FN void make_pixel(typename P::Sample (&to)[P::CHANNELS], taps x, taps y, float white,
                          Tap tap) {
    using Sample = typename P::Sample;
    constexpr int LAST = P::CHANNELS - 1;
    float values[P::CHANNELS][Taps * Taps], per_alpha = 0;
#pragma unroll
    for (int c = LAST; c >= 0; c--) {
        if constexpr (Taps == WARP_NEAREST) {
            to[c] = tap(0, 0, c);
        } else {
            const bool weighted = P::HAS_ALPHA && c < LAST;
#pragma unroll
            for (int i = 0; i < Taps * Taps; i++)
                values[c][i] = tap(i / Taps, i % Taps, c);
            float value = interpolate(values[c], weighted ? values[LAST] : nullptr, Taps,
                                      x.fraction, y.fraction);
            if (weighted)
                value *= per_alpha;
            else if (P::HAS_ALPHA)
                per_alpha = alpha_reciprocal(value);
            to[c] = std::is_integral_v<Sample> ? Sample(round_to_sample(value, white))
                                               : Sample(sum_to_float(value));
        }
    }
}

// A pixel in shared memory, which moves in one piece where its size allows.
template <typename P>
struct alignas(P::HAS_ALPHA ? P::BYTES : sizeof(typename P::Sample)) Samples {
    typename P::Sample of[P::CHANNELS];
};

template <typename P, int Taps>
DEVICE_FN void make_from_box(Samples<P> &to, position from, uint32_t origin, float white) {
    using T = Tile<P>;
    const taps x = taps_at(from.x, Taps), y = taps_at(from.y, Taps);
    // The parts may wrap around, but their sum is small.
    const uint8_t *corner = block_shared<T>().box + (origin + uint32_t(y.first) * T::BOX_PITCH +
                                                     uint32_t(x.first) * P::BYTES);
    make_pixel<P, Taps>(to.of, x, y, white, [&](int row, int column, int c) {
        const Samples<P> pixel =
            reinterpret_cast<const Samples<P> *>(corner + row * T::BOX_PITCH)[column];
        return pixel.of[c];
    });
}

template <typename P, int Taps>
DEVICE_FN void make_from_anywhere(Samples<P> &to, position from, const view &in,
                                  const surround &around, float white) {
    using Sample = typename P::Sample;
    const taps x = taps_at(within_reach(from.x), Taps), y = taps_at(within_reach(from.y), Taps);
    Packet<Sample, MAX_CHANNELS> fill;
#pragma unroll
    for (int i = 0; i < fill.WORDS; i++)
        fill.words[i] = around.fill[i];
    if (around.border == BORDER_SKIP && (taps_miss(x.first, Taps, static_cast<int>(in.width)) ||
                                         taps_miss(y.first, Taps, static_cast<int>(in.height))))
        return fill.store_unaligned(to.of, P::CHANNELS);
    int columns[Taps], rows[Taps];
#pragma unroll
    for (int i = 0; i < Taps; i++) {
        columns[i] = static_cast<int>(surround_index(x.first + i, in.width, around.border));
        rows[i] = static_cast<int>(surround_index(y.first + i, in.height, around.border));
    }
    make_pixel<P, Taps>(to.of, x, y, white, [&](int row, int column, int c) {
        if ((rows[row] | columns[column]) < 0)
            return fill.get(c);
        const auto *line = reinterpret_cast<const Sample *>(view_row(&in, rows[row]));
        return line[int64_t{columns[column]} * P::CHANNELS + c];
    });
}

// Calls make(pixel, position) for this thread's share of the area, Together pixels at a time.
template <typename P, int Together, typename Make>
DEVICE_FN void make_tile(const warp_box &area, const homography &map, bool affine, Make make) {
    const int first = threadIdx.x % THREADS_PER_ROW;
#pragma unroll 1
    for (int row = threadIdx.x / THREADS_PER_ROW; row < area.bottom - area.top;
         row += ROWS_AT_ONCE) {
        auto *to = reinterpret_cast<Samples<P> *>(block_shared<Tile<P>>().result[row]) + first;
        double x = area.left + first;
#pragma unroll 1
        for (int i = 0; i < area.right - area.left - first; i += Together * THREADS_PER_ROW) {
            Samples<P> pixels[Together];
#pragma unroll
            for (Samples<P> &pixel : pixels) {
                make(pixel, map_position(&map, affine, x, area.top + row));
                x += THREADS_PER_ROW;
            }
#pragma unroll
            for (int n = 0; n < Together; n++)
                to[i + n * THREADS_PER_ROW] = pixels[n];
        }
    }
}

// `piece_at(row, index)` gives each piece of the tile.
template <typename P, typename PieceAt>
DEVICE_FN void store_tile(const warp_box &area, const view &out, PieceAt piece_at) {
    using T = Tile<P>;
    constexpr int DOWN = THREADS / T::ROW_PIECES;
    const int index = threadIdx.x % T::ROW_PIECES, first_row = threadIdx.x / T::ROW_PIECES;
    const int64_t at = int64_t{area.left} * P::BYTES + index * PIECE_BYTES;
    const int64_t left_in_row = out.width * P::BYTES - at;
    if (first_row >= DOWN || left_in_row <= 0)
        return;
    const bool whole = has_aligned_rows(out) && left_in_row >= PIECE_BYTES;
    const int count =
        static_cast<int>(min64(left_in_row, PIECE_BYTES) / sizeof(typename P::Sample));
    uint8_t *to = view_row(&out, area.top + first_row) + at;
#pragma unroll 1
    for (int row = first_row; row < area.bottom - area.top; row += DOWN, to += DOWN * out.pitch) {
        typename T::Piece piece;
        piece.load_aligned(piece_at(row, index));
        whole ? piece.store_aligned(to) : piece.store_unaligned(to, count);
    }
}

template <typename P, int Taps>
__global__ void __launch_bounds__(THREADS)
    warp_kernel(Batch batch, const __grid_constant__ AlignedSurround around, float white) {
    using T = Tile<P>;
    constexpr int TOGETHER = Taps * Taps * P::CHANNELS <= 4 ? 4 : Taps < WARP_BICUBIC ? 2 : 1;
    const task task = batch.my_task();
    const int64_t left = batch.tile_x() * T::WIDTH;
    const int64_t top = task.out.rows.first + batch.tile_y() * T::HEIGHT;
    if (left >= task.out.width || top >= task.out.rows.end)
        return;
    warp_box area = {int(left), int(top), int(left + T::WIDTH),
                     int(min64(top + T::HEIGHT, task.out.rows.end))};
    const homography map = *static_cast<const homography *>(task.tables);
    warp_box box;
    const bool bounded = find_box<Taps>(map, area, box);
    if (bounded && around.border == BORDER_SKIP && box_misses(box, &task.in))
        return store_tile<P>(area, task.out, [&](int, int index) {
            return around.fill + index * PIECE_BYTES % FILL_BYTES / sizeof(uint32_t);
        });
    if (bounded && can_stage<P>(box, task.in)) {
        const uint32_t origin = stage<P>(box, task.in) - uint32_t(box.top) * T::BOX_PITCH -
                                uint32_t(box.left) * P::BYTES;
        const auto make = [&](Samples<P> &to, position from) {
            make_from_box<P, Taps>(to, from, origin, white);
        };
        is_affine(&map) ? make_tile<P, TOGETHER>(area, map, true, make)
                        : make_tile<P, 1>(area, map, false, make);
    } else {
        // The rows of pixels past the right edge need not be in the band.
        area.right = static_cast<int>(min64(area.right, task.out.width));
        make_tile<P, 1>(area, map, is_affine(&map), [&](Samples<P> &to, position from) {
            make_from_anywhere<P, Taps>(to, from, task.in, around, white);
        });
    }
    block_barrier();
    store_tile<P>(area, task.out, [](int row, int index) {
        return block_shared<T>().result[row] + index * PIECE_BYTES;
    });
}

} // namespace

launch_status launch_warp(const launch *launch) {
    const auto &params = *static_cast<const warp_params *>(launch->params);
    return with_any_layout(launch->in, [&](auto pixel) {
        using P = decltype(pixel);
        using T = Tile<P>;
        const auto kernel = params.filter == WARP_NEAREST    ? warp_kernel<P, WARP_NEAREST>
                            : params.filter == WARP_BILINEAR ? warp_kernel<P, WARP_BILINEAR>
                                                             : warp_kernel<P, WARP_BICUBIC>;
        const Extent tiles = tiles_over(batch_extent(*launch), {T::WIDTH, T::HEIGHT});
        return launch_tiles("warp", kernel, *launch, {tiles, THREADS, sizeof(T)},
                            AlignedSurround{params.around}, static_cast<float>(launch->in.white));
    });
}
