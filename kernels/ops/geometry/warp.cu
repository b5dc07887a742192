// A block makes a square tile. Where the tile's taps lie in a small box inside the picture, it
// copies that box to shared memory in whole rows, and then no tap needs a test or a scattered load.
#include "kernels/ops/geometry/warp.h"

#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"

namespace {

constexpr int PIECE_BYTES = 16;
// A warp makes 4 by 8 pixels at a time, whose taps lie close together at any angle.
constexpr int THREADS_PER_ROW = 4;

// An odd number of pieces, so that neighbouring rows start in different banks.
constexpr int pitch_for(int bytes) {
    return ((bytes + PIECE_BYTES - 1) / PIECE_BYTES | 1) * PIECE_BYTES;
}

template <typename P>
struct Tile {
    static constexpr int SIDE = P::BYTES <= 2 ? 64 : 32;
    static constexpr int THREADS = SIDE * THREADS_PER_ROW;
    // Holds the tile at 45 degrees, with its taps.
    static constexpr int BOX_SIDE = SIDE * 3 / 2 + MAX_WARP_TAPS;
    static constexpr int BOX_PITCH = pitch_for(BOX_SIDE * P::BYTES + PIECE_BYTES);
    static constexpr int PIECE_SAMPLES = PIECE_BYTES / sizeof(typename P::Sample);
    using Piece = Packet<typename P::Sample, PIECE_SAMPLES>;

    alignas(PIECE_BYTES) uint8_t box[BOX_SIDE * BOX_PITCH];
    alignas(PIECE_BYTES) uint8_t result[SIDE][pitch_for(SIDE * P::BYTES)];
};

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

// Returns where in the shared box the top left pixel lies.
template <typename P>
DEVICE_FN int stage(const warp_box &box, const view &in) {
    using T = Tile<P>;
    constexpr int ACROSS = 8;
    const int64_t start = int64_t{box.left} * P::BYTES, first_piece = start / PIECE_BYTES;
    const int skew = static_cast<int>(start % PIECE_BYTES);
    const int size = skew + (box.right - box.left) * P::BYTES;
    for (int row = threadIdx.x / ACROSS; row < box.bottom - box.top; row += T::THREADS / ACROSS) {
        for (int i = threadIdx.x % ACROSS; i * PIECE_BYTES < size; i += ACROSS) {
            typename T::Piece piece;
            piece.load(view_row(&in, box.top + row), (first_piece + i) * T::PIECE_SAMPLES,
                       in.width * P::CHANNELS);
            piece.store_aligned(block_shared<T>().box + row * T::BOX_PITCH + i * PIECE_BYTES);
        }
    }
    block_barrier();
    return skew;
}

// `tap(row, column, channel)` gives a sample, counted from the first tap.
template <typename P, int Taps, typename Tap>
DEVICE_FN void make_pixel(typename P::Sample *to, taps x, taps y, float white, Tap tap) {
    using Sample = typename P::Sample;
    constexpr int LAST = P::CHANNELS - 1;
    float per_alpha = 0;
#pragma unroll
    for (int c = LAST; c >= 0; c--) {
        if constexpr (Taps == WARP_NEAREST) {
            to[c] = tap(0, 0, c);
        } else {
            const bool weighted = P::HAS_ALPHA && c < LAST;
            float values[Taps * Taps];
#pragma unroll
            for (int i = 0; i < Taps * Taps; i++) {
                values[i] = tap(i / Taps, i % Taps, c);
                if (weighted)
                    values[i] *= tap(i / Taps, i % Taps, LAST);
            }
            float value = interpolate(values, Taps, x.fraction, y.fraction);
            if (weighted)
                value *= per_alpha;
            else if (P::HAS_ALPHA)
                per_alpha = alpha_reciprocal(value);
            to[c] = std::is_integral_v<Sample> ? Sample(round_to_sample(value, white))
                                               : Sample(sum_to_float(value));
        }
    }
}

template <typename P, int Taps>
DEVICE_FN void make_from_box(typename P::Sample *to, position from, const warp_box &box, int skew,
                             float white) {
    using T = Tile<P>;
    const taps x = taps_at(from.x, Taps), y = taps_at(from.y, Taps);
    const uint8_t *corner = block_shared<T>().box + (y.first - box.top) * T::BOX_PITCH +
                            (x.first - box.left) * P::BYTES + skew;
    make_pixel<P, Taps>(to, x, y, white, [&](int row, int column, int c) {
        const auto *line =
            reinterpret_cast<const typename P::Sample *>(corner + row * T::BOX_PITCH);
        return line[column * P::CHANNELS + c];
    });
}

template <typename P, int Taps>
DEVICE_FN void make_from_anywhere(typename P::Sample *to, position from, const view &in,
                                  const surround &around, float white) {
    using Sample = typename P::Sample;
    const taps x = taps_at(within_reach(from.x), Taps), y = taps_at(within_reach(from.y), Taps);
    Packet<Sample, MAX_CHANNELS> fill;
#pragma unroll
    for (int i = 0; i < fill.WORDS; i++)
        fill.words[i] = around.fill[i];
    if (around.border == BORDER_SKIP && (taps_miss(x.first, Taps, static_cast<int>(in.width)) ||
                                         taps_miss(y.first, Taps, static_cast<int>(in.height))))
        return fill.store_unaligned(to, P::CHANNELS);
    int columns[Taps], rows[Taps];
#pragma unroll
    for (int i = 0; i < Taps; i++) {
        columns[i] = static_cast<int>(surround_index(x.first + i, in.width, around.border));
        rows[i] = static_cast<int>(surround_index(y.first + i, in.height, around.border));
    }
    make_pixel<P, Taps>(to, x, y, white, [&](int row, int column, int c) {
        if ((rows[row] | columns[column]) < 0)
            return fill.get(c);
        const auto *line = reinterpret_cast<const Sample *>(view_row(&in, rows[row]));
        return line[int64_t{columns[column]} * P::CHANNELS + c];
    });
}

template <typename P>
DEVICE_FN void store_tile(const warp_box &area, const view &out) {
    using T = Tile<P>;
    constexpr int PIECES = T::SIDE * P::BYTES / PIECE_BYTES;
    block_barrier();
    for (int i = threadIdx.x; i < (area.bottom - area.top) * PIECES; i += T::THREADS) {
        typename T::Piece piece;
        piece.load_aligned(block_shared<T>().result[i / PIECES] + i % PIECES * PIECE_BYTES);
        piece.store(view_row(&out, area.top + i / PIECES),
                    int64_t{area.left} * P::CHANNELS + i % PIECES * T::PIECE_SAMPLES,
                    out.width * P::CHANNELS);
    }
}

template <typename P, int Taps>
__global__ void __launch_bounds__(Tile<P>::THREADS)
    warp_kernel(Batch batch, const __grid_constant__ surround around, float white) {
    using T = Tile<P>;
    const task task = batch.my_task();
    const int64_t left = batch.tile_x() * T::SIDE;
    const int64_t top = task.out.rows.first + batch.tile_y() * T::SIDE;
    if (left >= task.out.width || top >= task.out.rows.end)
        return;
    const warp_box area = {int(left), int(top), int(min64(left + T::SIDE, task.out.width)),
                           int(min64(top + T::SIDE, task.out.rows.end))};
    const homography map = *static_cast<const homography *>(task.tables);
    warp_box box;
    const bool staged = find_box<Taps>(map, area, box) && can_stage<P>(box, task.in);
    const int skew = staged ? stage<P>(box, task.in) : 0;

    const int row = threadIdx.x / THREADS_PER_ROW, first = threadIdx.x % THREADS_PER_ROW;
    const int end = area.top + row < area.bottom ? area.right - area.left : 0;
    const auto for_each_pixel = [&](bool affine, auto make) {
        auto *to = reinterpret_cast<typename P::Sample *>(block_shared<T>().result[row]);
        double x = area.left + first;
#pragma unroll 1
        for (int i = first; i < end; i += THREADS_PER_ROW) {
            make(to + i * P::CHANNELS, map_position(&map, affine, x, area.top + row));
            x += THREADS_PER_ROW;
        }
    };
    const auto from_box = [&](auto *to, position from) {
        make_from_box<P, Taps>(to, from, box, skew, white);
    };
    if (!staged)
        for_each_pixel(is_affine(&map), [&](auto *to, position from) {
            make_from_anywhere<P, Taps>(to, from, task.in, around, white);
        });
    else if (is_affine(&map))
        for_each_pixel(true, from_box);
    else
        for_each_pixel(false, from_box);
    store_tile<P>(area, task.out);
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
        const Extent tiles = tiles_over(batch_extent(*launch), {T::SIDE, T::SIDE});
        return launch_tiles("warp", kernel, *launch, {tiles, T::THREADS, sizeof(T)}, params.around,
                            static_cast<float>(launch->in.white));
    });
}
