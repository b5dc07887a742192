// Stage 1: rows of pixels become the stream of filtered rows. A warp takes a piece of a row at a
// time, and each of its lanes a word.
#include "kernels/png/encode_stages.cuh"
#include "kernels/png/encoder/filter_choice.h"
#include "kernels/png/packed_filter.cuh"

namespace {

constexpr int WARPS = 4;
constexpr int PIECES_PER_WARP = 8;
constexpr int PIECE_BYTES = 8192;

// A place in a row, and the same place in the row above. The first row is its own above.
struct Place {
    const uint8_t *bytes, *above;

    DEVICE_FN Place operator+(int64_t offset) const {
        return {bytes + offset, above + offset};
    }
};

// A word of a row, and the words whose bytes predict its bytes.
struct Neighbourhood {
    uint64_t bytes, left, above, corner;
};

// The first `count` bytes, which may be more than a word or less than none, and then zeros.
DEVICE_FN uint64_t load_up_to_word(const uint8_t *bytes, int count) {
    if (count >= WORD_BYTES && reinterpret_cast<uintptr_t>(bytes) % WORD_BYTES == 0)
        return __ldg(reinterpret_cast<const uint64_t *>(bytes));
    uint64_t word = 0;
#pragma unroll 1
    for (int i = smaller(count, WORD_BYTES) - 1; i >= 0; i--)
        word = word << 8 | bytes[i];
    return word;
}

// Gives each lane the word of the lane before, and the first the last lane's of the previous call.
class Relay {
  public:
    explicit DEVICE_FN Relay(uint64_t before_first) : held(before_first) {
    }

    DEVICE_FN uint64_t pass(uint64_t word) {
        const uint64_t offered = lane_index() == WARP_LANES - 1 ? held : word;
        held = word;
        return warp_read(offered, (lane_index() + WARP_LANES - 1) % WARP_LANES);
    }

  private:
    uint64_t held;
};

// The word that starts `bytes` earlier: 1 to WORD_BYTES.
DEVICE_FN uint64_t earlier_word(uint64_t word, uint64_t previous, int bytes) {
    return word << 1 << (8 * bytes - 1) | previous >> (WORD_BITS - 8 * bytes);
}

DEVICE_FN uint64_t residuals(png_filter filter, const Neighbourhood &near) {
    const auto half = [&](int shift) {
        return __vsub4(uint32_t(near.bytes >> shift),
                       packed_prediction(filter, uint32_t(near.left >> shift),
                                         uint32_t(near.above >> shift),
                                         uint32_t(near.corner >> shift)));
    };
    return half(0) | uint64_t{half(32)} << 32;
}

// The sum of residual_cost() over a word.
DEVICE_FN uint32_t word_cost(uint64_t word) {
    constexpr uint32_t SIGNS = 0x80808080;
    return __vsadu4(uint32_t(word) ^ SIGNS, SIGNS) + __vsadu4(uint32_t(word >> 32) ^ SIGNS, SIGNS);
}

DEVICE_FN uint32_t nonzero_bytes(uint64_t word) {
    constexpr uint64_t LOW_BITS = 0x7f7f7f7f7f7f7f7f;
    return __popcll((((word & LOW_BITS) + LOW_BITS) | word) & ~LOW_BITS);
}

DEVICE_FN png_filter choose_filter(Place row, int pixel_size, const probes &probes) {
    static_assert(MAX_PROBES <= WARP_LANES);
    Neighbourhood near = {};
    if (lane_index() < probes.count) {
        const Place probe = row + probe_offset(probes, lane_index());
        const auto word_at = [](const uint8_t *bytes) {
            return load_up_to_word(bytes, WORD_BYTES);
        };
        near.bytes = word_at(probe.bytes);
        near.above = word_at(probe.above);
        near.left = earlier_word(near.bytes, word_at(probe.bytes - WORD_BYTES), pixel_size);
        near.corner = earlier_word(near.above, word_at(probe.above - WORD_BYTES), pixel_size);
    }
    // Sums fit 16 bits, so the warp adds up two at a time. Paeth's misses come after the costs.
    static_assert(FILTER_PAETH == PNG_FILTERS - 1 && PNG_FILTERS % 2 == 1);
    uint32_t sums[PNG_FILTERS + 1];
#pragma unroll
    for (int filter = 0; filter < PNG_FILTERS; filter += 2) {
        const uint64_t word = residuals(png_filter(filter), near);
        const uint32_t second = filter == FILTER_PAETH
                                    ? nonzero_bytes(word)
                                    : word_cost(residuals(png_filter(filter + 1), near));
        const uint32_t both = warp_sum(word_cost(word) + (second << 16));
        sums[filter] = both & 0xffff;
        sums[filter + 1] = both >> 16;
    }
    return cheapest_filter(probes, sums, int(sums[PNG_FILTERS]));
}

DEVICE_FN uint64_t swap_pairs(uint64_t word) {
    constexpr uint64_t LOW_BYTES = 0x00ff00ff00ff00ff;
    return (word & LOW_BYTES) << 8 | (word >> 8 & LOW_BYTES);
}

// The filter types put the rows of the stream at any alignment. A lane therefore stores the aligned
// word that ends within its own, with the help of the lane before; the ends go byte by byte.
DEVICE_FN void store_residuals(uint64_t word, Relay &relay, uint8_t *out, int x, int size) {
    const int skew = int((reinterpret_cast<uintptr_t>(out) - 1) % WORD_BYTES) + 1;
    const uint64_t aligned = earlier_word(word, relay.pass(word), skew);
    if (x > 0 && x - skew + WORD_BYTES <= size)
        *reinterpret_cast<uint64_t *>(out + x - skew) = aligned;
    if (x == 0 || x + 2 * WORD_BYTES > size) {
#pragma unroll
        for (int i = 0; i < WORD_BYTES; i++)
            if (x + i < size)
                out[x + i] = uint8_t(byte_of(word, i));
    }
}

DEVICE_FN void filter_piece(png_filter filter, layout layout, Place piece, bool starts_row,
                            int size, uint8_t *out) {
    const int before = starts_row ? 0 : WORD_BYTES;
    Relay bytes_relay(load_up_to_word(piece.bytes - before, before));
    Relay above_relay(load_up_to_word(piece.above - before, before));
    Relay out_relay(0);
    for (int x = lane_index() * WORD_BYTES; x - lane_index() * WORD_BYTES < size;
         x += WARP_LANES * WORD_BYTES) {
        const uint64_t bytes = load_up_to_word(piece.bytes + x, size - x);
        const uint64_t above = load_up_to_word(piece.above + x, size - x);
        const uint64_t word = residuals(
            filter, {bytes, earlier_word(bytes, bytes_relay.pass(bytes), pixel_bytes(layout)),
                     above, earlier_word(above, above_relay.pass(above), pixel_bytes(layout))});
        store_residuals(layout.type == SAMPLE_U16 ? swap_pairs(word) : word, out_relay, out, x,
                        size);
    }
}

DEVICE_FN void clear_margins(uint8_t *stream, int64_t size) {
    for (int i = lane_index(); i < STREAM_MARGIN; i += WARP_LANES)
        stream[-1 - i] = stream[size + i] = 0;
}

__host__ __device__ int64_t pieces_per_row(shape shape) {
    return ceil_div(row_bytes(shape), PIECE_BYTES);
}

__host__ __device__ int64_t strips_of(shape shape) {
    return ceil_div(shape.height, PIECES_PER_WARP) * pieces_per_row(shape);
}

// A warp's strip is the same piece of consecutive rows.
__global__ void __launch_bounds__(WARPS *WARP_LANES) png_filter_kernel(const encode_image *images) {
    const encode_image image = images[blockIdx.y];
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
        const Place row = {view_row(&image.pixels, y), view_row(&image.pixels, max64(y - 1, 0))};
        const png_filter filter =
            y == 0 ? FIRST_ROW_FILTER : choose_filter(row, pixel_bytes(shape.layout), probes);
        uint8_t *out = stream + y * (1 + size);
        if (start == 0 && lane_index() == 0)
            *out = filter;
        filter_piece(filter, shape.layout, row + start, start == 0,
                     int(min64(size - start, PIECE_BYTES)), out + 1 + start);
    }
}

} // namespace

launch_status launch_png_filter(const encode_batch &batch) {
    const auto blocks_for = [](const encode_image &image) {
        return ceil_div(strips_of(shape_of(image)), WARPS);
    };
    return launch_stage("png_filter", png_filter_kernel, batch,
                        {blocks_for, WARPS * WARP_LANES, 0});
}
