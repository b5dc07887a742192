// A block makes a tile of up to ROWS rows. It walks over the input columns under the tile a chunk
// at a time, so no band is too long for shared memory: the left matrix makes the chunk's rows
// there, and each thread adds what the right matrix takes from them to the sums of its own output
// samples.
#include "kernels/ops/product/banded.h"

#include "kernels/common/samples.h"
#include "kernels/ops/product/product.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int ROWS = 4;
constexpr int SLOTS = 2; // the output samples of each row that a thread can hold
constexpr int CHUNK = THREADS * QUAD;

struct alignas(16) Chunk {
    double rows[ROWS][CHUNK];
};

// Takes the chunk's place once that is used up.
struct Results {
    double rows[ROWS][SLOTS * THREADS];
};
static_assert(sizeof(Results) <= sizeof(Chunk));

struct Tile {
    band_side left, right;
    int64_t x, y;
    int width, height;
};

template <typename Px, bool Whole>
DEVICE_FN void sum_column(double (&sums)[QUAD], QuadColumn<Px> column, const double *weights,
                          int taps, alpha_weighting alpha) {
    using Quad = typename QuadColumn<Px>::Quad;
    const auto add = [&](const Quad &quad) {
        double samples[QUAD];
        widen_quad<Px>(samples, quad, alpha);
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            sums[i] = fma(*weights, samples[i], sums[i]);
        weights++;
    };
    // Few threads share long bands, so each keeps many loads under way, where those are small.
    constexpr int AHEAD = Whole ? 16 : 8;
#pragma unroll 1
    for (; Quad::WORDS == 1 && taps >= AHEAD; taps -= AHEAD) {
        Quad quads[AHEAD];
#pragma unroll
        for (Quad &quad : quads)
            quad = column.template next<Whole>();
#pragma unroll
        for (const Quad &quad : quads)
            add(quad);
    }
#pragma unroll(Whole ? 4 : 1)
    for (int t = 0; t < taps; t++)
        add(column.template next<Whole>());
}

template <typename Px>
DEVICE_FN void apply_left(Chunk &chunk, const view &in, const Tile &tile, int64_t first, int count,
                          alpha_weighting alpha) {
    const int quads = (count + QUAD - 1) / QUAD;
    for (int item = threadIdx.x; item < tile.height * quads; item += THREADS) {
        const int row = item / quads, start = item % quads * QUAD;
        const band band = tile.left.bands[tile.y + row];
        const QuadColumn<Px> column(in, band.first, first + start);
        double sums[QUAD] = {};
        if (column.is_whole())
            sum_column<Px, true>(sums, column, tile.left.weights + band.offset, band.count, alpha);
        else
            sum_column<Px, false>(sums, column, tile.left.weights + band.offset, band.count, alpha);
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            chunk.rows[row][start + i] = sums[i];
    }
}

// Adds the taps of one output sample that lie in the chunk, which starts at sample `first`.
template <int Channels>
DEVICE_FN void apply_right(double (&sums)[ROWS], const Chunk &chunk, const Tile &tile, int sample,
                           int64_t first) {
    const band band = tile.right.bands[tile.x + sample / Channels];
    const int64_t first_tap = int64_t(band.first) * Channels + sample % Channels - first;
    const int64_t passed = ceil_div(max64(-first_tap, 0), Channels);
    const int end = int(clamp64(first_tap + int64_t(band.count) * Channels, 0, CHUNK));
    const double *weight = tile.right.weights + band.offset + passed;
#pragma unroll 8
    for (int at = int(min64(first_tap + passed * Channels, CHUNK)); at < end; at += Channels) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            sums[row] = fma(*weight, chunk.rows[row][at], sums[row]);
        weight++;
    }
}

template <typename Px>
DEVICE_FN void store_results(const Results &results, const task &task, const Tile &tile,
                             const product_form &form) {
    constexpr int CHANNELS = Px::CHANNELS;
    const bool is_alpha = Px::HAS_ALPHA && threadIdx.x % CHANNELS == CHANNELS - 1;
    const int64_t offset = tile.x * pixel_bytes(form.out);
#pragma unroll 1
    for (int row = 0; row < tile.height; row++) {
        uint8_t *out = view_row(&task.out, tile.y + row) + offset;
#pragma unroll 1
        for (int i = threadIdx.x; i < tile.width * CHANNELS; i += THREADS) {
            const float own =
                form.sharpening == 0
                    ? 0
                    : sample_as_float(view_row(&task.in, tile.y + row) + offset, i, form.out.type);
            double sum = results.rows[row][i],
                   last = results.rows[row][Px::HAS_ALPHA ? i | (CHANNELS - 1) : i];
            if (Px::HAS_ALPHA && divides_early(&form)) {
                sum = divided_by_alpha(sum, last);
                last = divided_by_alpha(last, last);
            }
            store_sum(&form, out, i, is_alpha, float(sum), float(last), own);
        }
    }
}

template <typename Px>
__global__ void __launch_bounds__(THREADS, 4)
    banded_kernel(Batch batch, int tile_pixels, int tile_rows, product_form form) {
    constexpr int CHANNELS = Px::CHANNELS;
    const task task = batch.my_task();
    const int64_t x = batch.tile_x() * tile_pixels,
                  y = task.out.rows.first + batch.tile_y() * tile_rows;
    if (x >= task.out.width || y >= task.out.rows.end)
        return;
    const auto *tables = static_cast<const banded_tables *>(task.tables);
    const Tile tile = {find_band_side(tables, tables->left),
                       find_band_side(tables, tables->right),
                       x,
                       y,
                       int(min64(tile_pixels, task.out.width - x)),
                       int(min64(tile_rows, task.out.rows.end - y))};
    Chunk &chunk = block_shared<Chunk>();
    double sums[SLOTS][ROWS] = {};
    const int64_t end = band_end(tile.right.bands[x + tile.width - 1]) * CHANNELS;
    for (int64_t first = int64_t(tile.right.bands[x].first) * CHANNELS / QUAD * QUAD; first < end;
         first += CHUNK) {
        apply_left<Px>(chunk, task.in, tile, first, int(min64(CHUNK, end - first)), form.alpha);
        block_barrier();
#pragma unroll
        for (int slot = 0; slot < SLOTS; slot++) {
            const int sample = slot * THREADS + threadIdx.x;
            if (sample < tile.width * CHANNELS)
                apply_right<CHANNELS>(sums[slot], chunk, tile, sample, first);
        }
        block_barrier();
    }
    Results &results = block_shared<Results>();
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
        const int sample = slot * THREADS + threadIdx.x;
        if (sample >= tile.width * CHANNELS)
            break;
        const double scale = band_scale(tile.right, x + sample / CHANNELS);
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            results.rows[row][sample] = scaled_sum(
                sums[slot][row], row < tile.height ? band_scale(tile.left, y + row) : 0, scale);
    }
    block_barrier();
    store_results<Px>(results, task, tile, form);
}

// As large as the threads can hold, but smaller in a strong shrink, which would leave too few
// tiles.
Extent tile_for(const launch &launch) {
    constexpr int64_t LEAST_PIXELS = 16, MOST_INPUT_SAMPLES = 4 * CHUNK;
    const Extent in = batch_extent(launch, &task::in), out = batch_extent(launch);
    const int channels = launch.in.channels;
    const int64_t fitting = MOST_INPUT_SAMPLES * out.x / max64(in.x * channels, 1);
    Extent tile = {clamp64(fitting, LEAST_PIXELS, SLOTS * THREADS / channels), ROWS};
    const auto too_few = [&] {
        const Extent tiles = tiles_over(out, tile);
        return tiles.x * tiles.y * launch.count < BLOCKS_TO_FILL_A_GPU;
    };
    while (tile.y > 1 && too_few())
        tile.y /= 2;
    while (tile.x > max64(fitting / 16, 1) && too_few())
        tile.x /= 2;
    return tile;
}

} // namespace

launch_status launch_banded(const launch *launch) {
    const Extent tile = tile_for(*launch);
    const Tiling tiling = {tiles_over(batch_extent(*launch), tile), dim3(THREADS), sizeof(Chunk)};
    return with_any_layout(launch->in, [&](auto pixel) {
        return launch_tiles("banded product", banded_kernel<decltype(pixel)>, *launch, tiling,
                            int(tile.x), int(tile.y),
                            *static_cast<const product_form *>(launch->params));
    });
}
