#include "kernels/ops/neighbour/edges.h"

#include "kernels/ops/neighbour/neighbourhood.cuh"

namespace {

template <typename Tile>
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
            const float magnitude = sobel_magnitude(above, middle, below, Tile::OF_FLOATS);
            samples[i] =
                Tile::OF_FLOATS ? __float_as_uint(magnitude) : round_to_sample(magnitude, white);
            above = middle;
            middle = below;
        }
        tile.put_colour(first, samples);
    }
}

template <typename Tile>
__global__ void __launch_bounds__(TILE_COLUMNS) edges(Batch batch, layout pixels, border border) {
    const Tile tile(batch, {pixels, 1, border});
    tile.filter([&] { walk_down(tile); });
}

template <typename Cell>
launch_status launch_for(const launch &launch) {
    using Tile = Neighbourhood<Cell, 1, 1>;
    return Tile::launch_over("edges", edges<Tile>, launch, launch.in,
                             *static_cast<const border *>(launch.params));
}

} // namespace

launch_status launch_edges(const launch *launch) {
    return launch->in.type == SAMPLE_F32 ? launch_for<FloatWordCell>(*launch)
                                         : launch_for<FloatCell>(*launch);
}
