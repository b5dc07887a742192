// Samples of either width are compared in pairs of 16 bits, which Hopper does in one instruction.
#include "kernels/ops/neighbour/median.h"

#include "kernels/ops/neighbour/neighbourhood.cuh"

namespace {

using lanes = PairCell::Value;

DEVICE_FN lanes lesser(lanes a, lanes b) {
    return __vminu2(a, b);
}

DEVICE_FN lanes greater(lanes a, lanes b) {
    return __vmaxu2(a, b);
}

#define NETWORK_FN DEVICE_FN
#define NETWORK_LOOP _Pragma("unroll")
#include "kernels/ops/neighbour/median_network.h"

template <int Radius>
using Tile = Neighbourhood<PairCell, Radius, Radius>;

template <int Radius>
DEVICE_FN void load_sorted(const Tile<Radius> &tile, int line, lanes *row) {
#pragma unroll
    for (int dx = -Radius; dx <= Radius; dx++)
        row[Radius + dx] = tile.at(line, dx);
    sort_row(row, 2 * Radius + 1);
}

template <int Radius>
DEVICE_FN void walk_down(const Tile<Radius> &tile) {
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
        tile.put(first, medians);
#pragma unroll
        for (lanes &pair : medians)
            pair >>= 16;
        tile.put(first + TILE_LINES, medians);
#pragma unroll
        for (int i = 0; i < KEPT * SIDE; i++)
            sorted[i] = sorted[STRIDE * SIDE + i];
    }
}

template <int Radius>
__global__ void __launch_bounds__(TILE_COLUMNS) median(Batch batch, layout pixels) {
    const Tile<Radius> tile(batch, {pixels, Radius, BORDER_REPLICATE});
    tile.filter([&] { walk_down(tile); });
}

template <int Radius>
launch_status launch_radius(const launch &launch) {
    return Tile<Radius>::launch_over("median", median<Radius>, launch, launch.in);
}

} // namespace

launch_status launch_median(const launch *launch) {
    switch (static_cast<const median_params *>(launch->params)->radius) {
    case 1:
        return launch_radius<1>(*launch);
    case 2:
        return launch_radius<2>(*launch);
    default:
        return launch_radius<3>(*launch);
    }
}
