// The 8-bit banded product L X R, on the tensor cores. A block makes one tile: it multiplies the
// input rows that the tile needs by R into shared memory, and that by L into the output.
//
// Both passes are the same warp operation: 16 outputs of the weights times 64 lines of data, where
// a line is an input row first and a column of the shared tile second. Each transposes its result.
#include "kernels/ops/product/resample.h"

#include "kernels/common/launch.cuh"
#include "kernels/common/packet.cuh"

namespace {

constexpr int WARPS = 8, THREADS = WARPS * WARP_LANES;
constexpr int WARP_OUTPUTS = 16, WARP_LINES = 64;
// One matrix instruction covers 8 lines, and four lanes that each hold a piece of one.
constexpr int LINE_GROUPS = WARP_LINES / 8, PIECES_PER_STEP = 4;
constexpr int TILE_SAMPLES = WARPS * WARP_OUTPUTS;
constexpr int WARPS_ACROSS = TILE_SAMPLES / WARP_LINES;
constexpr int MAX_TILE_ROWS = WARPS / WARPS_ACROSS * WARP_OUTPUTS;
// An odd number of 64 bytes, so that neighbouring lines lie in different banks.
constexpr int CHUNK_ROWS = 5 * WARP_LINES, CHUNK_PIECES = CHUNK_ROWS / PIECE_SAMPLES;

using Piece = Packet<uint8_t, PIECE_SAMPLES>;

struct alignas(16) Tile {
    uint8_t columns[TILE_SAMPLES][CHUNK_ROWS];
};

DEVICE_FN int lane_group() {
    return lane_index() / PIECES_PER_STEP;
}

DEVICE_FN int lane_piece() {
    return lane_index() % PIECES_PER_STEP;
}

// Lines are dealt out so that each lane ends up with the results of 16 consecutive ones.
DEVICE_FN int lane_line(int group) {
    return lane_group() / 2 * PIECE_SAMPLES + group * 2 + lane_group() % 2;
}

struct PieceRange {
    int first, end;
};

// The bands of a warp's outputs. A lane works on two of them, half a warp's outputs apart.
struct WarpBands {
    piece_band own[2];
    PieceRange all;

    // Outputs from `end` on repeat the last, and are not stored.
    DEVICE_FN WarpBands(const piece_band *bands, int64_t first, int64_t end) {
#pragma unroll
        for (int half = 0; half < 2; half++)
            own[half] = bands[min64(first + lane_group() + half * WARP_OUTPUTS / 2, end - 1)];
        all = {warp_read(own[0].first, 0), warp_read(own[1].end, WARP_LANES - 1)};
    }

    DEVICE_FN void load_weights(const void *tables, int piece,
                                Piece (&digits)[WEIGHT_DIGITS][2]) const {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const auto *weights = reinterpret_cast<const weight_piece *>(
                static_cast<const uint8_t *>(tables) + own[half].offset);
#pragma unroll
            for (int d = 0; d < WEIGHT_DIGITS; d++) {
                digits[d][half] = {};
                if (piece >= own[half].first && piece < own[half].end)
                    digits[d][half].load_aligned(weights[piece - own[half].first].digits[d]);
            }
        }
    }
};

struct WarpProduct {
    int32_t sums[LINE_GROUPS][4];

    DEVICE_FN WarpProduct() {
#pragma unroll
        for (int i = 0; i < LINE_GROUPS * 4; i++)
            sums[i / 4][i % 4] = RESAMPLE_HALF;
    }

    // `load_lines(piece, lines)` gives that piece of each lane_line().
    template <typename LoadLines>
    DEVICE_FN void add(const void *tables, const WarpBands &bands, PieceRange range,
                       LoadLines load_lines) {
        for (int first = range.first; first < range.end; first += PIECES_PER_STEP) {
            const int piece = first + lane_piece();
            Piece lines[LINE_GROUPS] = {}, digits[WEIGHT_DIGITS][2];
            if (piece < range.end)
                load_lines(piece, lines);
            bands.load_weights(tables, piece, digits);
#pragma unroll
            for (int group = 0; group < LINE_GROUPS; group++)
                add_group(sums[group], digits, lines[group]);
        }
    }

    // The lane's 16 consecutive results for one of its two outputs.
    DEVICE_FN Piece results(int half) const {
        Piece piece;
#pragma unroll
        for (int i = 0; i < PIECE_SAMPLES; i++)
            piece.set(i, resampled(sums[i / 2][half * 2 + i % 2]));
        return piece;
    }

  private:
    // Horner's rule over the digits, modulo 2^32: the whole sum fits, though its parts need not.
    static DEVICE_FN void add_group(int32_t (&sums)[4], const Piece (&digits)[WEIGHT_DIGITS][2],
                                    const Piece &line) {
        int32_t partial[4] = {};
#pragma unroll
        for (int d = 0; d < WEIGHT_DIGITS; d++) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                partial[i] = static_cast<int32_t>(static_cast<uint32_t>(partial[i]) * 256 +
                                                  (d == WEIGHT_DIGITS - 1 ? sums[i] : 0));
#pragma unroll
            for (int w = 0; w < Piece::WORDS; w += 2)
                warp_multiply_bytes(partial,
                                    {digits[d][0].words[w], digits[d][1].words[w],
                                     digits[d][0].words[w + 1], digits[d][1].words[w + 1]},
                                    {line.words[w], line.words[w + 1]});
        }
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] = partial[i];
    }
};

// Out of line, so that the rare case costs the usual one no registers.
__device__ __noinline__ Piece load_samples(const uint8_t *from, int count) {
    Piece piece;
    piece.load_unaligned(from, count);
    return piece;
}

// Multiplies 64 input rows from `y` on by the warp's columns of R. Rows outside `needed` meet only
// zero weights later, so they may be any.
DEVICE_FN WarpProduct multiply_rows(const task &task, int64_t row_samples, bool aligned,
                                    const WarpBands &bands, int64_t y, row_range needed) {
    const int lowest = static_cast<int>(max64(needed.first - y, 0));
    const int highest = static_cast<int>(min64(needed.end - y, WARP_LINES)) - 1;
    const uint8_t *top = view_row(&task.in, y + lowest);
    const auto row = [&](int group) {
        return top + (min(max(lane_line(group), lowest), highest) - lowest) * task.in.pitch;
    };
    WarpProduct product;
    product.add(task.tables, bands, bands.all, [&](int piece, Piece(&lines)[LINE_GROUPS]) {
        const int64_t x = int64_t{piece} * PIECE_SAMPLES;
        const auto inside = static_cast<int>(min64(row_samples - x, PIECE_SAMPLES));
        if (aligned && inside == PIECE_SAMPLES) {
#pragma unroll
            for (int group = 0; group < LINE_GROUPS; group++)
                lines[group].load_aligned(row(group) + x);
        } else {
#pragma unroll
            for (int group = 0; group < LINE_GROUPS; group++)
                lines[group] = load_samples(row(group) + x, inside);
        }
    });
    return product;
}

__global__ void __launch_bounds__(THREADS)
    resample_kernel(const Batch batch, const int channels, const int tile_rows,
                    const bool aligned) {
    Tile &tile = block_shared<Tile>();
    const task task = batch.my_task();
    const int warp = static_cast<int>(threadIdx.x) / WARP_LANES;
    const int64_t out_samples = task.out.width * channels;
    const int64_t tile_x = batch.tile_x() * TILE_SAMPLES;
    const int64_t tile_y = task.out.rows.first + batch.tile_y() * tile_rows;
    const int64_t end_y = min64(tile_y + tile_rows, task.out.rows.end);
    if (tile_x >= out_samples || tile_y >= end_y)
        return;

    const auto *row_bands = static_cast<const piece_band *>(task.tables);
    const int first_column = warp % WARPS_ACROSS * WARP_LINES;
    const int64_t warp_y = tile_y + warp / WARPS_ACROSS * WARP_OUTPUTS;
    const PieceRange pieces = {row_bands[tile_y].first, row_bands[end_y - 1].end};
    const row_range needed = {max64(int64_t{pieces.first} * PIECE_SAMPLES, task.in.rows.first),
                              min64(int64_t{pieces.end} * PIECE_SAMPLES, task.in.rows.end)};
    const WarpBands right(row_bands + task.out.height, tile_x + warp * WARP_OUTPUTS, out_samples);

    WarpProduct result;
    for (int chunk = pieces.first; chunk < pieces.end; chunk += CHUNK_PIECES) {
        const int64_t chunk_y = int64_t{chunk} * PIECE_SAMPLES;
        for (int at = 0; at < CHUNK_ROWS && chunk_y + at < needed.end; at += WARP_LINES) {
            const WarpProduct rows =
                multiply_rows(task, task.in.width * channels, aligned, right, chunk_y + at, needed);
#pragma unroll
            for (int half = 0; half < 2; half++)
                rows.results(half).store_aligned(
                    &tile.columns[warp * WARP_OUTPUTS + half * WARP_OUTPUTS / 2 + lane_group()]
                                 [at + lane_piece() * PIECE_SAMPLES]);
        }
        block_barrier();
        if (warp_y < end_y) {
            const WarpBands left(row_bands, warp_y, end_y);
            result.add(task.tables, left,
                       {max(left.all.first, chunk), min(left.all.end, chunk + CHUNK_PIECES)},
                       [&](int piece, Piece(&lines)[LINE_GROUPS]) {
#pragma unroll
                           for (int group = 0; group < LINE_GROUPS; group++)
                               lines[group].load_aligned(
                                   &tile.columns[first_column + lane_line(group)]
                                                [(piece - chunk) * PIECE_SAMPLES]);
                       });
        }
        block_barrier();
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int64_t y = warp_y + half * WARP_OUTPUTS / 2 + lane_group();
        if (y < end_y)
            result.results(half).store(view_row(&task.out, y),
                                       tile_x + first_column + lane_piece() * PIECE_SAMPLES,
                                       out_samples);
    }
}

} // namespace

launch_status launch_tensor_passes(const launch *launch) {
    const Extent extent = batch_extent(*launch);
    const auto tiles = [&](int rows) {
        return tiles_over({extent.x * launch->out.channels, extent.y}, {TILE_SAMPLES, rows});
    };
    int tile_rows = MAX_TILE_ROWS;
    while (tile_rows > 1 &&
           tiles(tile_rows).x * tiles(tile_rows).y * launch->count < BLOCKS_TO_FILL_A_GPU)
        tile_rows /= 2;
    return launch_tiles("resample", resample_kernel, *launch,
                        {tiles(tile_rows), THREADS, sizeof(Tile)}, launch->out.channels, tile_rows,
                        rows_are_aligned(*launch));
}
