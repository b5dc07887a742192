// A block makes a tile. Where the tile's taps lie in a small box, it copies that box to shared
// memory in whole rows, with any fill around the picture, and then no tap needs a test or a
// scattered load.
#include "kernels/ops/geometry/warp.h"

#include <cuda_pipeline_primitives.h>

#include "kernels/ops/product/product.cuh"

namespace {

constexpr int PIECE_BYTES = 16;
// A warp makes 4 by 8 pixels at a time, whose taps lie close together at any angle.
constexpr int THREADS_PER_ROW = 4;

// An odd number of pieces, so that neighbouring rows start in different banks.
constexpr int pitch_for(int bytes) {
    return ((bytes + PIECE_BYTES - 1) / PIECE_BYTES | 1) * PIECE_BYTES;
}

// Where a tile's taps are read from.
enum Source { ONLY_FILL, BOX_INSIDE, BOX_WITH_FILL, ANYWHERE };

template <typename P>
struct Tile {
    // With pixels of four bytes, four such tiles just fit the shared memory of a Hopper SM.
    static constexpr int SIDE = P::BYTES <= 4 ? 64 : 32, THREADS = SIDE * THREADS_PER_ROW;
    // The diagonal with its taps and corner_box()'s spare pixels, which holds the tile at any
    // angle.
    static constexpr int BOX_SIDE = (SIDE - 1) * 17 / 12 + 1 + MAX_WARP_TAPS + 2;
    // RGB is read a byte at a time, and meets fewer bank conflicts at the pitch of RGBA, which puts
    // each row one piece further round the banks.
    static constexpr int BOX_PITCH =
        pitch_for(BOX_SIDE * (P::BYTES == 3 ? 4 : P::BYTES) + PIECE_BYTES - 1);
    using Piece = Packet<typename P::Sample, PIECE_BYTES / sizeof(typename P::Sample)>;

    alignas(PIECE_BYTES) uint8_t box[BOX_SIDE * BOX_PITCH];
    alignas(PIECE_BYTES) uint8_t result[SIDE][pitch_for(SIDE * P::BYTES)];
    warp_box taps;
    Source source;
};

// A pixel in registers.
template <typename P>
using Colour = Packet<typename P::Sample, MAX_CHANNELS>;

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
DEVICE_FN Source source_for(const warp_box &box, const view &in, border border) {
    const bool filled = border == BORDER_SKIP;
    if (filled && box_misses(box, &in))
        return ONLY_FILL;
    if (uint32_t(box.right) - uint32_t(box.left) > Tile<P>::BOX_SIDE ||
        uint32_t(box.bottom) - uint32_t(box.top) > Tile<P>::BOX_SIDE)
        return ANYWHERE;
    if (box.left >= 0 && box.right <= in.width && box.top >= in.rows.first &&
        box.bottom <= in.rows.end)
        return BOX_INSIDE;
    return filled ? BOX_WITH_FILL : ANYWHERE;
}

DEVICE_FN bool has_aligned_rows(const view &band) {
    return (reinterpret_cast<uintptr_t>(band.data) | band.pitch) % PIECE_BYTES == 0;
}

// Copies the pieces at `offset` in every Step-th row. What the band lacks becomes the fill.
template <typename P, int Step>
DEVICE_FN void stage_column(uint8_t *to, const view &in, int64_t offset, int top, int bottom,
                            bool inside, const surround &around) {
    using Sample = typename P::Sample;
    using Piece = typename Tile<P>::Piece;
    const int size = offset < 0 ? 0 : int(clamp64(in.width * P::BYTES - offset, 0, PIECE_BYTES));
    const bool whole = size == PIECE_BYTES && has_aligned_rows(in);
    const uint8_t *from = view_row(&in, top) + offset;
    const auto for_each_row = [&](auto copy) {
#pragma unroll 1
        for (int y = top; y < bottom;
             y += Step, from += Step * in.pitch, to += Step * Tile<P>::BOX_PITCH)
            copy(y);
    };
    if (inside && whole)
        return for_each_row([&](int) { __pipeline_memcpy_async(to, from, PIECE_BYTES); });
    // The offset is negative by less than this.
    constexpr int BIAS = Tile<P>::BOX_PITCH * FILL_BYTES;
    Piece fill;
    fill.load_aligned(around.fill + (offset + BIAS) % FILL_BYTES / sizeof(uint32_t));
    for_each_row([&](int y) {
        const bool in_band = y >= in.rows.first && y < in.rows.end;
        if (in_band && whole)
            return __pipeline_memcpy_async(to, from, PIECE_BYTES);
        fill.store_aligned(to);
        if (in_band && size > 0) {
            Piece piece;
            piece.load_unaligned(from, size / int(sizeof(Sample)));
            size == PIECE_BYTES ? piece.store_aligned(to)
                                : piece.store_unaligned(to, size / int(sizeof(Sample)));
        }
    });
}

// Returns where in the shared box the picture's corner would lie, which may wrap around.
template <typename P>
DEVICE_FN uint32_t stage(warp_box box, const view &in, bool inside, const surround &around) {
    using T = Tile<P>;
    constexpr int ACROSS = 8, DOWN = T::THREADS / ACROSS;
    const int64_t start = int64_t{box.left} * P::BYTES & -PIECE_BYTES;
    const int size = int(int64_t{box.right} * P::BYTES - start), row = threadIdx.x / ACROSS;
#pragma unroll 1
    for (int at = threadIdx.x % ACROSS * PIECE_BYTES; at < size; at += ACROSS * PIECE_BYTES)
        stage_column<P, DOWN>(block_shared<T>().box + row * T::BOX_PITCH + at, in, start + at,
                              box.top + row, box.bottom, inside, around);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    block_barrier();
    return -uint32_t(start) - uint32_t(box.top) * T::BOX_PITCH;
}

// Turns taps into floats. Alpha comes out times ALPHA_SCALE, and its product with colour times
// PRODUCT_SCALE. These are powers of two, so no rounding changes.
template <typename P>
struct Widening {
    static constexpr float ALPHA_SCALE = 1, PRODUCT_SCALE = 1;

    static DEVICE_FN float of(const Colour<P> &pixel, int c) {
        return P::CHANNELS == QUAD ? sample_value<float>(pixel, c) : float(pixel.get(c));
    }
};

// Conversions are much of the work for RGBA. As a float's third byte, a colour already is 2^-133
// times its value, and alpha, which multiplies it, makes up for most of that.
template <>
struct Widening<Pixel<uint8_t, 4>> {
    static constexpr float ALPHA_SCALE = 0x1p104F, PRODUCT_SCALE = 0x1p-29F;

    static DEVICE_FN float of(const Packet<uint8_t, 4> &pixel, int c) {
        constexpr float RAISED = ALPHA_SCALE * 0x1p23F; // whose last place is ALPHA_SCALE
        if (c < 3)
            return __uint_as_float(__byte_perm(pixel.words[0], 0, 0x4044 + (c << 8)));
        return __uint_as_float(__byte_perm(pixel.words[0], bits_of_float(RAISED), 0x7443)) - RAISED;
    }
};

// `tap(row, column)` gives a Colour, counted from the first tap.
template <typename P, int Taps, typename Tap>
DEVICE_FN Colour<P> make_pixel(taps x, taps y, float white, Tap tap) {
    using Sample = typename P::Sample;
    using W = Widening<P>;
    if constexpr (Taps == WARP_NEAREST)
        return tap(0, 0);
    constexpr int LAST = P::CHANNELS - 1;
    float values[P::CHANNELS][Taps * Taps];
#pragma unroll
    for (int i = 0; i < Taps * Taps; i++) {
        const Colour<P> pixel = tap(i / Taps, i % Taps);
#pragma unroll
        for (int c = 0; c <= LAST; c++)
            values[c][i] = W::of(pixel, c);
    }
    const float last =
        interpolate(values[LAST], nullptr, Taps, x.fraction, y.fraction) * (1 / W::ALPHA_SCALE);
    const float per_alpha =
        P::HAS_ALPHA ? reciprocal_of_alpha<Sample>(last) * (1 / W::PRODUCT_SCALE) : 1;
    const auto sample_of = [&](float value) {
        return std::is_integral_v<Sample> ? Sample(round_interpolated(value, Taps, white))
                                          : Sample(sum_to_float(value));
    };
    Colour<P> result = {};
#pragma unroll
    for (int c = 0; c < LAST; c++) {
        const float value = interpolate(values[c], P::HAS_ALPHA ? values[LAST] : nullptr, Taps,
                                        x.fraction, y.fraction);
        result.set(c, sample_of(value * per_alpha));
    }
    result.set(LAST, sample_of(last));
    return result;
}

template <typename P, int Taps>
DEVICE_FN Colour<P> make_from_box(taps x, taps y, uint32_t origin, float white) {
    using T = Tile<P>;
    // The parts may wrap around, but their sum is small.
    const uint8_t *corner = block_shared<T>().box + (origin + uint32_t(y.first) * T::BOX_PITCH +
                                                     uint32_t(x.first) * P::BYTES);
    return make_pixel<P, Taps>(x, y, white, [&](int row, int column) {
        const uint8_t *from = corner + row * T::BOX_PITCH + column * P::BYTES;
        Colour<P> pixel;
        P::CHANNELS == MAX_CHANNELS ? pixel.load_aligned(from)
                                    : pixel.load_unaligned(from, P::CHANNELS);
        return pixel;
    });
}

template <typename P, int Taps>
DEVICE_FN Colour<P> make_from_anywhere(taps x, taps y, const view &in, border border,
                                       const Colour<P> &fill, float white) {
    int columns[Taps], rows[Taps];
#pragma unroll
    for (int i = 0; i < Taps; i++) {
        columns[i] = static_cast<int>(surround_index(x.first + i, in.width, border));
        rows[i] = static_cast<int>(surround_index(y.first + i, in.height, border));
    }
    return make_pixel<P, Taps>(x, y, white, [&](int row, int column) {
        Colour<P> pixel = fill;
        if ((rows[row] | columns[column]) >= 0)
            pixel.load_unaligned(view_row(&in, rows[row]) + int64_t{columns[column]} * P::BYTES,
                                 P::CHANNELS);
        return pixel;
    });
}

// Calls make(position) for this thread's share of the area, Together pixels at a time.
template <typename P, int Together, typename Make>
DEVICE_FN void make_tile(const warp_box &area, const homography &map, bool affine, Make make) {
    constexpr int STEP = THREADS_PER_ROW * P::BYTES;
    const int first = threadIdx.x % THREADS_PER_ROW, row = threadIdx.x / THREADS_PER_ROW;
    if (row >= area.bottom - area.top)
        return;
    uint8_t *to = block_shared<Tile<P>>().result[row] + first * P::BYTES;
    double x = area.left + first;
#pragma unroll 1
    for (int rest = area.right - area.left - first; rest > 0;
         rest -= Together * THREADS_PER_ROW, to += Together * STEP) {
        Colour<P> pixels[Together];
#pragma unroll
        for (Colour<P> &pixel : pixels) {
            pixel = make(map_position(&map, affine, x, area.top + row));
            x += THREADS_PER_ROW;
        }
#pragma unroll
        for (int n = 0; n < Together; n++)
            P::CHANNELS == MAX_CHANNELS ? pixels[n].store_aligned(to + n * STEP)
                                        : pixels[n].store_unaligned(to + n * STEP, P::CHANNELS);
    }
}

// For a tile that may have taps outside the picture. `make(x, y)` takes a pixel's taps.
template <typename P, int Taps, typename Make>
DEVICE_FN void make_outer_tile(const warp_box &area, const homography &map, const view &in,
                               border border, const Colour<P> &fill, bool near, Make make) {
    make_tile<P, 1>(area, map, is_affine(&map), [&](position from) {
        const taps x = taps_at(near ? from.x : within_reach(from.x), Taps);
        const taps y = taps_at(near ? from.y : within_reach(from.y), Taps);
        const bool misses = taps_miss(x.first, Taps, static_cast<int>(in.width)) ||
                            taps_miss(y.first, Taps, static_cast<int>(in.height));
        return misses && border == BORDER_SKIP ? fill : make(x, y);
    });
}

// Each warp stores the rows that it made. `piece_at(row, offset)` gives each piece of them.
template <typename P, typename PieceAt>
DEVICE_FN void store_tile(const warp_box &area, const view &out, PieceAt piece_at) {
    constexpr int ROW_PIECES = Tile<P>::SIDE * P::BYTES / PIECE_BYTES;
    constexpr int DOWN = WARP_LANES / ROW_PIECES, WARP_ROWS = WARP_LANES / THREADS_PER_ROW;
    const int offset = lane_index() % ROW_PIECES * PIECE_BYTES, down = lane_index() / ROW_PIECES;
    const int size = min((area.right - area.left) * P::BYTES - offset, PIECE_BYTES);
    if (down >= DOWN || size <= 0)
        return;
    const int top = threadIdx.x / WARP_LANES * WARP_ROWS;
    const int end = min(top + WARP_ROWS, area.bottom - area.top);
    uint8_t *to = view_row(&out, area.top + top + down) + int64_t{area.left} * P::BYTES + offset;
    const auto store_rows = [&](auto store) {
#pragma unroll 1
        for (int row = top + down; row < end; row += DOWN, to += DOWN * out.pitch) {
            typename Tile<P>::Piece piece;
            piece.load_aligned(piece_at(row, offset));
            store(piece);
        }
    };
    if (size == PIECE_BYTES && has_aligned_rows(out))
        store_rows([&](const auto &piece) { piece.store_aligned(to); });
    else
        store_rows([&](const auto &piece) {
            piece.store_unaligned(to, size / int(sizeof(typename P::Sample)));
        });
}

// More blocks hide more of the wait for their boxes, but bicubic colour needs the registers.
template <typename P, int Taps>
__global__ void __launch_bounds__(Tile<P>::THREADS, Taps == WARP_BICUBIC && P::CHANNELS > 1 ? 3 : 4)
    warp_kernel(Batch batch, const __grid_constant__ AlignedSurround around, float white) {
    using T = Tile<P>;
    constexpr int TOGETHER = Taps * Taps * P::CHANNELS <= 4 ? 4 : Taps < WARP_BICUBIC ? 2 : 1;
    const task task = batch.my_task();
    const int64_t left = batch.tile_x() * T::SIDE;
    const int64_t top = task.out.rows.first + batch.tile_y() * T::SIDE;
    if (left >= task.out.width || top >= task.out.rows.end)
        return;
    warp_box area = {int(left), int(top), int(left + T::SIDE),
                     int(min64(top + T::SIDE, task.out.rows.end))};
    const homography map = *static_cast<const homography *>(task.tables);
    T &tile = block_shared<T>();
    if (threadIdx.x < WARP_LANES) {
        warp_box box;
        const bool bounded = find_box<Taps>(map, area, box);
        if (threadIdx.x == 0) {
            tile.taps = box;
            tile.source = bounded ? source_for<P>(box, task.in, around.border) : ANYWHERE;
        }
    }
    block_barrier();
    // The rows of pixels past the right edge need not be in the band.
    area.right = static_cast<int>(min64(area.right, task.out.width));
    const Source source = tile.source;
    if (source == ONLY_FILL)
        return store_tile<P>(area, task.out, [&](int, int offset) {
            return around.fill + offset % FILL_BYTES / sizeof(uint32_t);
        });
    const uint32_t origin =
        source == ANYWHERE ? 0 : stage<P>(tile.taps, task.in, source == BOX_INSIDE, around);
    const auto from_box = [&](taps x, taps y) {
        return make_from_box<P, Taps>(x, y, origin, white);
    };
    Colour<P> fill;
    fill.load_aligned(around.fill);
    if (source == BOX_INSIDE) {
        const auto make = [&](position from) {
            return from_box(taps_at(from.x, Taps), taps_at(from.y, Taps));
        };
        is_affine(&map) ? make_tile<P, TOGETHER>(area, map, true, make)
                        : make_tile<P, (TOGETHER > 1 ? 2 : 1)>(area, map, false, make);
    } else if (source == BOX_WITH_FILL) {
        make_outer_tile<P, Taps>(area, map, task.in, BORDER_SKIP, fill, true, from_box);
    } else {
        make_outer_tile<P, Taps>(
            area, map, task.in, around.border, fill, false, [&](taps x, taps y) {
                return make_from_anywhere<P, Taps>(x, y, task.in, around.border, fill, white);
            });
    }
    warp_barrier();
    store_tile<P>(area, task.out, [&](int row, int offset) { return tile.result[row] + offset; });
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
        return launch_tiles("warp", kernel, *launch, {tiles, T::THREADS, sizeof(T)},
                            AlignedSurround{params.around}, static_cast<float>(launch->in.white));
    });
}
