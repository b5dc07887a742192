// Samples of either width are compared in pairs of 16 bits, which Hopper does in one instruction.
#include "kernels/ops/neighbour/median.h"

#include "kernels/ops/neighbour/neighbourhood.cuh"

namespace {

DEVICE_FN uint32_t lesser(uint32_t a, uint32_t b) {
    return __vminu2(a, b);
}

DEVICE_FN uint32_t greater(uint32_t a, uint32_t b) {
    return __vmaxu2(a, b);
}

struct OrderedCell : WordCell {
    using Value = int32_t;

    template <typename Samples>
    static DEVICE_FN Value of(const Samples (&layers)[LAYERS], int i) {
        return ordered_bits(static_cast<int32_t>(layers[0].words[i]));
    }
};

DEVICE_FN int32_t lesser(int32_t a, int32_t b) {
    return min(a, b);
}

DEVICE_FN int32_t greater(int32_t a, int32_t b) {
    return max(a, b);
}

#define NETWORK_FN                                                                                 \
    template <typename lanes>                                                                      \
    DEVICE_FN
#define NETWORK_LOOP _Pragma("unroll")
#include "kernels/ops/neighbour/median_network.h"

template <typename Cell, int Radius>
using Tile = Neighbourhood<Cell, Radius, Radius>;

template <typename Cell, int Radius>
DEVICE_FN void load_sorted(const Tile<Cell, Radius> &tile, int line, typename Cell::Value *row) {
#pragma unroll
    for (int dx = -Radius; dx <= Radius; dx++)
        row[Radius + dx] = tile.at(line, dx);
    sort_row(row, 2 * Radius + 1);
}

template <typename Cell, int Radius>
DEVICE_FN void walk_down(const Tile<Cell, Radius> &tile) {
    using lanes = typename Cell::Value;
    // Within a stride, the compiler also finds the merges that one pair shares with the next.
    constexpr int STRIDE = 8;
    constexpr int SIDE = 2 * Radius + 1, KEPT = SIDE - 1;
    lanes sorted[(KEPT + STRIDE) * SIDE];
#pragma unroll
    for (int i = 0; i < KEPT; i++)
        load_sorted(tile, i, &sorted[i * SIDE]);
#pragma unroll 1
    for (int first = 0; first < min(TILE_LINES, tile.rows); first += STRIDE) {
        lanes medians[STRIDE];
#pragma unroll
        for (int i = 0; i < STRIDE; i++) {
            load_sorted(tile, first + KEPT + i, &sorted[(KEPT + i) * SIDE]);
            if (i % 2 == 1)
                two_medians(&sorted[(i - 1) * SIDE], SIDE, &medians[i - 1], &medians[i]);
        }
#pragma unroll
        for (int layer = 0; layer < Cell::LAYERS; layer++) {
            uint32_t samples[STRIDE];
#pragma unroll
            for (int i = 0; i < STRIDE; i++)
                samples[i] = Tile<Cell, Radius>::OF_FLOATS ? ordered_bits(medians[i])
                                                           : medians[i] >> 16 * layer;
            tile.put(first + layer * TILE_LINES, samples);
        }
#pragma unroll
        for (int i = 0; i < KEPT * SIDE; i++)
            sorted[i] = sorted[STRIDE * SIDE + i];
    }
}

template <typename Cell, int Radius>
__global__ void __launch_bounds__(TILE_COLUMNS) median(Batch batch, layout pixels) {
    const Tile<Cell, Radius> tile(batch, {pixels, Radius, BORDER_REPLICATE});
    tile.filter([&] { walk_down(tile); });
}

template <typename Cell, int Radius = MAX_MEDIAN_SIDE / 2>
launch_status launch_radius(const launch &launch) {
    if constexpr (Radius > 1)
        if (*static_cast<const int *>(launch.params) < Radius)
            return launch_radius<Cell, Radius - 1>(launch);
    return Tile<Cell, Radius>::launch_over("median", median<Cell, Radius>, launch, launch.in);
}

} // namespace

launch_status launch_median(const launch *launch) {
    return launch->in.type == SAMPLE_F32 ? launch_radius<OrderedCell>(*launch)
                                         : launch_radius<PairCell>(*launch);
}
