#include "kernels/ops/neighbour/edges.h"

#include "kernels/common/rounding.h"
#include "kernels/ops/neighbour/neighbourhood.cuh"
#include "kernels/ops/neighbour/sobel.h"

namespace {

using Tile = Neighbourhood<FloatCell, 1, 1>;

DEVICE_FN void walk_down(const Tile &tile) {
    constexpr int STRIDE = 16;
    const auto row_at = [&](int line) {
        return sobel_row_of(tile.at(line, -1), tile.at(line, 0), tile.at(line, 1));
    };
    const float white = static_cast<float>(tile.around.pixels.white);
    sobel_row above = row_at(0), middle = row_at(1);
#pragma unroll 1
    for (int first = 0; first < tile.rows; first += STRIDE) {
        uint32_t samples[STRIDE];
#pragma unroll
        for (int i = 0; i < STRIDE; i++) {
            const sobel_row below = row_at(first + i + 2);
            samples[i] = round_to_sample(sobel_magnitude(above, middle, below), white);
            above = middle;
            middle = below;
        }
        tile.put_colour(first, samples);
    }
}

__global__ void __launch_bounds__(TILE_COLUMNS) edges(Batch batch, layout pixels, border border) {
    const Tile tile(batch, {pixels, 1, border});
    tile.filter([&] { walk_down(tile); });
}

} // namespace

launch_status launch_edges(const launch *launch) {
    const border border = static_cast<const edges_params *>(launch->params)->border;
    return Tile::launch_over("edges", edges, *launch, launch->in, border);
}
