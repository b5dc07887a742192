// Stage 1: rows of pixels become the stream of filtered rows. A warp takes a piece of a row at a
// time, and each of its lanes a word.
#include "kernels/packet.cuh"
#include "kernels/png/encode_stages.cuh"
#include "kernels/shared/encoder/filter_choice.h"

namespace {

constexpr int WARPS = 8;
constexpr int PIECES_PER_WARP = 4;
constexpr int PIECE_BYTES = 8192;

struct Row {
    const uint8_t *bytes, *above; // the first row is its own above
    int64_t size;
    int pixel_bits;
    bool is_16_bit;
};

// A word of a row, and the words whose bytes predict its bytes.
struct Neighbourhood {
    uint64_t bytes, left, above, corner;
};

// Zero outside the row.
DEVICE_FN uint64_t row_word(const uint8_t *bytes, int64_t x, int64_t size) {
    Packet<uint8_t, WORD_BYTES> packet = {};
    if (x >= 0 && x < size)
        packet.load(bytes, x, size);
    return packet.words[0] | uint64_t{packet.words[1]} << 32;
}

DEVICE_FN uint64_t one_pixel_back(const Row &row, uint64_t word, uint64_t previous) {
    return word << 1 << (row.pixel_bits - 1) | previous >> (WORD_BITS - row.pixel_bits);
}

DEVICE_FN Neighbourhood load_neighbourhood(const Row &row, int64_t x) {
    const uint64_t bytes = row_word(row.bytes, x, row.size);
    const uint64_t above = row_word(row.above, x, row.size);
    return {bytes, one_pixel_back(row, bytes, row_word(row.bytes, x - WORD_BYTES, row.size)), above,
            one_pixel_back(row, above, row_word(row.above, x - WORD_BYTES, row.size))};
}

DEVICE_FN uint8_t residual_at(png_filter filter, const Neighbourhood &near, int i) {
    return residual(filter, byte_of(near.bytes, i), byte_of(near.left, i), byte_of(near.above, i),
                    byte_of(near.corner, i));
}

DEVICE_FN png_filter choose_filter(const Row &row, const probes &probes) {
    uint32_t costs[PNG_FILTERS] = {};
    for (int probe = lane_index(); probe < probes.count; probe += WARP_LANES) {
        const Neighbourhood near = load_neighbourhood(row, probe_offset(probes, probe));
#pragma unroll
        for (int filter = 0; filter < PNG_FILTERS; filter++)
#pragma unroll
            for (int i = 0; i < WORD_BYTES; i++)
                costs[filter] += residual_cost(residual_at(png_filter(filter), near, i));
    }
#pragma unroll
    for (uint32_t &cost : costs)
        cost = warp_sum(cost);
    return cheapest_filter(costs);
}

DEVICE_FN uint64_t residuals_with(png_filter filter, const Neighbourhood &near) {
    uint64_t word = 0;
#pragma unroll
    for (int i = 0; i < WORD_BYTES; i++)
        word |= uint64_t{residual_at(filter, near, i)} << (8 * i);
    return word;
}

DEVICE_FN uint64_t residuals(png_filter filter, const Neighbourhood &near) {
    switch (filter) {
    case FILTER_SUB:
        return residuals_with(FILTER_SUB, near);
    case FILTER_UP:
        return residuals_with(FILTER_UP, near);
    case FILTER_AVERAGE:
        return residuals_with(FILTER_AVERAGE, near);
    case FILTER_PAETH:
        return residuals_with(FILTER_PAETH, near);
    default:
        return near.bytes;
    }
}

DEVICE_FN uint64_t swap_pairs(uint64_t word) {
    constexpr uint64_t LOW_BYTES = 0x00ff00ff00ff00ff;
    return (word & LOW_BYTES) << 8 | (word >> 8 & LOW_BYTES);
}

// The filter types put the rows of the stream at any alignment. A lane therefore stores the aligned
// word that its own begins in, with the help of the lane before; the ends go byte by byte.
DEVICE_FN void filter_piece(png_filter filter, const Row &row, int64_t start, uint8_t *out) {
    const int size = static_cast<int>(min64(row.size - start, PIECE_BYTES));
    const int skew = static_cast<int>(reinterpret_cast<uintptr_t>(out) % WORD_BYTES);
    uint64_t word = 0;
    for (int first = 0; first < size; first += WARP_LANES * WORD_BYTES) {
        const int x = first + lane_index() * WORD_BYTES;
        const uint64_t last_word = word;
        word = residuals(filter, load_neighbourhood(row, start + x));
        if (row.is_16_bit)
            word = swap_pairs(word);
        const uint64_t before = warp_read(lane_index() == WARP_LANES - 1 ? last_word : word,
                                          (lane_index() + WARP_LANES - 1) % WARP_LANES);
        if (x > 0 && x - skew + WORD_BYTES <= size)
            *reinterpret_cast<uint64_t *>(out + x - skew) =
                word << (8 * skew) | before >> 1 >> (WORD_BITS - 1 - 8 * skew);
        if (x == 0 || x + 2 * WORD_BYTES > size) {
#pragma unroll
            for (int i = 0; i < WORD_BYTES; i++)
                if (x + i < size)
                    out[x + i] = static_cast<uint8_t>(byte_of(word, i));
        }
    }
}

DEVICE_FN void clear_margins(uint8_t *stream, int64_t size) {
    for (int i = lane_index(); i < STREAM_MARGIN; i += WARP_LANES)
        stream[-1 - i] = stream[size + i] = 0;
}

SHARED_FN int64_t pieces_per_row(shape shape) {
    return ceil_div(row_bytes(shape), PIECE_BYTES);
}

SHARED_FN int64_t strips_of(shape shape) {
    return ceil_div(shape.height, PIECES_PER_WARP) * pieces_per_row(shape);
}

// A warp's strip is the same piece of consecutive rows.
__global__ void __launch_bounds__(WARPS *WARP_LANES)
    png_filter_kernel(const png_encode_image *images) {
    const png_encode_image image = images[blockIdx.y];
    const shape shape = shape_of(image);
    const int64_t strip = int64_t{blockIdx.x} * WARPS + threadIdx.x / WARP_LANES;
    if (strip >= strips_of(shape))
        return;
    const int64_t size = row_bytes(shape);
    const int64_t top = strip / pieces_per_row(shape) * PIECES_PER_WARP;
    const int64_t start = strip % pieces_per_row(shape) * PIECE_BYTES;
    const probes probes = row_probes(size);
    uint8_t *stream = image.scratch + STREAM_OFFSET;
    if (strip == 0)
        clear_margins(stream, shape.height * (1 + size));
    for (int64_t y = top; y < min64(top + PIECES_PER_WARP, shape.height); y++) {
        const Row row = {view_row(&image.pixels, y), view_row(&image.pixels, max64(y - 1, 0)), size,
                         8 * pixel_bytes(shape.layout), shape.layout.type == SAMPLE_U16};
        const png_filter filter = y == 0 ? FIRST_ROW_FILTER : choose_filter(row, probes);
        uint8_t *out = stream + y * (1 + size);
        if (start == 0 && lane_index() == 0)
            *out = filter;
        filter_piece(filter, row, start, out + 1 + start);
    }
}

} // namespace

launch_status launch_png_filter(const png_encode_batch &batch) {
    const auto blocks_for = [](shape shape) { return ceil_div(strips_of(shape), WARPS); };
    return launch_stage("png_filter", png_filter_kernel, batch,
                        {blocks_for, WARPS * WARP_LANES, 0});
}
