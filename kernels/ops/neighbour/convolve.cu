// The weights travel as a parameter, which the GPU reads as constant memory. A thread makes several
// rows at once, so that each sample that it reads serves a whole column of taps.
#include "kernels/ops/neighbour/convolve.h"

#include "kernels/ops/neighbour/neighbourhood.cuh"

namespace {

constexpr int STRIDE = 16;

template <typename Cell, int RadiusY>
using Tile = Neighbourhood<Cell, MAX_KERNEL_RADIUS, RadiusY>;

template <typename Real>
DEVICE_FN Real weight_of(const convolution &kernel, int tap) {
    if constexpr (std::is_same_v<Real, float>)
        return kernel.weights.floats[tap];
    else
        return kernel.weights.doubles[tap];
}

template <typename Cell, int RadiusY, typename Real>
DEVICE_FN void add_column(const Tile<Cell, RadiusY> &tile, const convolution &kernel, int first,
                          int dx, int tap, Real (&sums)[STRIDE]) {
    Real samples[STRIDE + 2 * RadiusY];
#pragma unroll
    for (int i = 0; i < STRIDE + 2 * RadiusY; i++)
        samples[i] = tile.at(first + i, dx);
#pragma unroll
    for (int dy = 0; dy <= 2 * RadiusY; dy++) {
        const Real weight = weight_of<Real>(kernel, tap + dy);
        if (Tile<Cell, RadiusY>::OF_FLOATS && weight == 0)
            continue;
#pragma unroll
        for (int i = 0; i < STRIDE; i++)
            sums[i] = fma(weight, samples[i + dy], sums[i]);
    }
}

template <typename Cell, int RadiusY, typename Real>
DEVICE_FN void add_taps(const Tile<Cell, RadiusY> &tile, const convolution &kernel, int first,
                        Real (&sums)[STRIDE]) {
    constexpr int HEIGHT = 2 * RadiusY + 1;
    if (RadiusY == 1 && kernel.radius_x == 1) { // so few taps that a loop would show
#pragma unroll
        for (int dx = -1; dx <= 1; dx++)
            add_column(tile, kernel, first, dx, (dx + 1) * HEIGHT, sums);
        return;
    }
#pragma unroll 1
    for (int dx = -kernel.radius_x, tap = 0; dx <= kernel.radius_x; dx++, tap += HEIGHT)
        add_column(tile, kernel, first, dx, tap, sums);
}

template <typename Cell, int RadiusY, typename Real>
DEVICE_FN void correct_for_cuts(const Tile<Cell, RadiusY> &tile, const convolution &kernel,
                                int first, Real (&sums)[STRIDE]) {
    const view &in = tile.job.in;
    const int top = static_cast<int>(tile.top + first),
              below = static_cast<int>(in.height - 1) - top;
    const int cut_x = cut_at(tile.x(), in.width, kernel.radius_x);
    if (cut_x == 0 && top >= RadiusY && below >= STRIDE + RadiusY)
        return;
    const auto *corrections = static_cast<const double *>(tile.job.tables);
#pragma unroll
    for (int i = 0; i < STRIDE; i++) {
        const int cut_y = cut_between(min(top, RadiusY) + i, max(below - i, 0), RadiusY);
        sums[i] *= static_cast<Real>(corrections[correction_index(&kernel, cut_x, cut_y)]);
    }
}

template <typename Real, typename Cell, int RadiusY>
DEVICE_FN void walk_down(const Tile<Cell, RadiusY> &tile, const convolution &kernel) {
    constexpr bool OF_FLOATS = Tile<Cell, RadiusY>::OF_FLOATS;
    const auto factor = static_cast<Real>(kernel.factor), offset = static_cast<Real>(kernel.offset);
    const auto white = static_cast<float>(tile.around.pixels.white);
#pragma unroll 1
    for (int first = 0; first < tile.rows; first += STRIDE) {
        Real sums[STRIDE] = {};
        add_taps(tile, kernel, first, sums);
        if (kernel.border == BORDER_SKIP)
            correct_for_cuts(tile, kernel, first, sums);
        uint32_t samples[STRIDE];
#pragma unroll
        for (int i = 0; i < STRIDE; i++) {
            const auto value = static_cast<float>(fma(sums[i], factor, offset));
            samples[i] =
                OF_FLOATS ? __float_as_uint(sum_to_float(value)) : round_to_sample(value, white);
        }
        OF_FLOATS &&kernel.filters_alpha ? tile.put(first, samples)
                                         : tile.put_colour(first, samples);
    }
}

// Small kernels wait on memory, so they trade registers for as many blocks as shared memory holds.
[[maybe_unused]] constexpr int SMALL_KERNEL_BLOCKS = 7, COMPILERS_CHOICE = 0;

template <typename Real, typename Cell, int RadiusY>
__global__ void __launch_bounds__(TILE_COLUMNS,
                                  RadiusY <= 1 ? SMALL_KERNEL_BLOCKS : COMPILERS_CHOICE)
    convolve(Batch batch, layout pixels, const __grid_constant__ convolution kernel) {
    const Tile<Cell, RadiusY> tile(batch, {pixels, kernel.radius_x, kernel.border});
    tile.filter([&] { walk_down<Real>(tile, kernel); });
}

template <int RadiusY = MAX_KERNEL_RADIUS>
launch_status launch_radius(const launch &launch, const convolution &kernel) {
    if constexpr (RadiusY > 0)
        if (kernel.radius_y < RadiusY)
            return launch_radius<RadiusY - 1>(launch, kernel);
    if (launch.in.type == SAMPLE_F32)
        return Tile<FloatWordCell, RadiusY>::launch_over(
            "convolve", convolve<double, FloatWordCell, RadiusY>, launch, launch.in, kernel);
    return Tile<FloatCell, RadiusY>::launch_over("convolve",
                                                 kernel.in_double
                                                     ? convolve<double, FloatCell, RadiusY>
                                                     : convolve<float, FloatCell, RadiusY>,
                                                 launch, launch.in, kernel);
}

} // namespace

launch_status launch_convolve(const launch *launch) {
    return launch_radius(*launch, *static_cast<const convolution *>(launch->params));
}
