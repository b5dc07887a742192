// A thread block undoes one image's row filters, as a skewed wavefront: a byte needs those to its
// left and above, so a thread takes a row, and stays one piece behind the thread above it.
#include "kernels/png/decode.h"

#include "kernels/common/launch.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/png/packed_filter.cuh"

namespace {

constexpr int THREADS = 256;
// Whole pixels of every layout, and whole 16-byte accesses.
constexpr int PIECE_BYTES = 48;
constexpr int MAX_PIXEL_BYTES = 8;

using Piece = Packet<uint8_t, PIECE_BYTES>;
using Access = Packet<uint8_t, 16>;
using LastPixel = Packet<uint8_t, MAX_PIXEL_BYTES>; // at the end of these bytes

struct alignas(16) Shared {
    Piece finished[2][THREADS]; // in even and in odd steps
};

// Filtered rows start anywhere, so a piece is cut from the aligned bytes around it.
struct UnalignedPiece {
    static constexpr int ACCESSES = PIECE_BYTES / Access::BYTES + 1;
    Access around[ACCESSES];

    DEVICE_FN void load(const uint8_t *bytes, int first, int size) {
#pragma unroll
        for (int i = 0; i < ACCESSES; i++)
            around[i].load(bytes, int64_t{first / Access::BYTES + i} * Access::BYTES, size);
    }

    DEVICE_FN Piece cut(int first) const {
        // Registers cannot be indexed, so whole words move in two conditional shifts.
        const auto word = [&](int i) { return around[i / Access::WORDS].words[i % Access::WORDS]; };
        const auto by_two = [&](int i) { return first & 8 ? word(i + 2) : word(i); };
        const auto by_one = [&](int i) { return first & 4 ? by_two(i + 1) : by_two(i); };
        Piece piece;
#pragma unroll
        for (int i = 0; i < Piece::WORDS; i++)
            piece.words[i] = __funnelshift_r(by_one(i), by_one(i + 1), 8 * (first & 3));
        return piece;
    }
};

DEVICE_FN LastPixel last_pixel(const Piece &piece) {
    return {{piece.words[Piece::WORDS - 2], piece.words[Piece::WORDS - 1]}};
}

// PNG's 16-bit samples are big-endian.
DEVICE_FN Piece in_other_order(Piece piece, sample_type type) {
#pragma unroll
    for (uint32_t &word : piece.words)
        word = __byte_perm(word, 0, type == SAMPLE_U16 ? 0x2301 : 0x3210);
    return piece;
}

// Up to four bytes from byte i on, of a piece or, for a negative i, of the last pixel before it.
// Any further bytes of the word are of no use.
DEVICE_FN uint32_t bytes_at(const LastPixel &before, const Piece &piece, int i) {
    const auto word = [&](int n) {
        return n < 0 ? before.words[LastPixel::WORDS + n] : piece.words[n < Piece::WORDS ? n : 0];
    };
    return __funnelshift_r(word(i >> 2), word((i >> 2) + 1), 8 * (i & 3));
}

// Writes the word's first `count` bytes from byte i on, and spoils none before them.
DEVICE_FN void append_bytes(Piece &piece, int i, int count, uint32_t bytes) {
    const int kept = i % 4;
    constexpr unsigned AFTER_KEPT[] = {0x7654, 0x6540, 0x5410, 0x4210};
    piece.words[i / 4] = __byte_perm(piece.words[i / 4], bytes, AFTER_KEPT[kept]);
    if (kept + count > 4)
        piece.words[i / 4 + 1] = bytes >> (32 - 8 * kept);
}

struct Row {
    int filter;
    LastPixel left = {}, corner = {};

    // A warp's rows have different filters. To keep them on one path, None, Sub and Up are Paeth
    // with the neighbours that they ignore set to zero.
    template <int PixelBytes>
    DEVICE_FN Piece unfilter(const Piece &filtered, const Piece &above) const {
        constexpr int STEP = PixelBytes > 4 ? PixelBytes / 2 : PixelBytes, LAG = PixelBytes / STEP;
        const uint32_t left_mask = filter == FILTER_SUB || filter >= FILTER_AVERAGE ? ~0U : 0;
        const uint32_t above_mask = filter >= FILTER_UP ? ~0U : 0;
        const uint32_t corner_mask = filter == FILTER_PAETH ? ~0U : 0;
        uint32_t done[PIECE_BYTES / STEP];
        Piece piece = {};
#pragma unroll
        for (int n = 0; n < PIECE_BYTES / STEP; n++) {
            const int i = n * STEP, back = i - PixelBytes;
            const uint32_t a = (n < LAG ? bytes_at(left, {}, back) : done[n - LAG]) & left_mask;
            const uint32_t b = bytes_at(corner, above, i) & above_mask;
            const uint32_t c = bytes_at(corner, above, back) & corner_mask;
            const uint32_t nearest = packed_prediction(FILTER_PAETH, a, b, c);
            const uint32_t mean = packed_prediction(FILTER_AVERAGE, a, b, c);
            done[n] = __vadd4(bytes_at({}, filtered, i), filter == FILTER_AVERAGE ? mean : nearest);
            append_bytes(piece, i, STEP, done[n]);
        }
        return piece;
    }

    DEVICE_FN Piece advance(const Piece &filtered, const Piece &above, int pixel_size) {
        const Piece piece = pixel_size == 1   ? unfilter<1>(filtered, above)
                            : pixel_size == 2 ? unfilter<2>(filtered, above)
                            : pixel_size == 3 ? unfilter<3>(filtered, above)
                            : pixel_size == 4 ? unfilter<4>(filtered, above)
                            : pixel_size == 6 ? unfilter<6>(filtered, above)
                                              : unfilter<8>(filtered, above);
        left = last_pixel(piece);
        corner = last_pixel(above);
        return piece;
    }
};

// Does one row for each thread, from `top` on. False if this thread's has no valid filter.
DEVICE_FN bool unfilter_rows(const decode_image &image, int top, Shared &shared) {
    const shape shape = {image.pixels.width, image.pixels.height, image.layout};
    const auto row_size = static_cast<int>(row_bytes(shape));
    const auto filtered_size = static_cast<int>(png_filtered_size(shape));
    const auto pieces = static_cast<int>(ceil_div(row_size, PIECE_BYTES));
    const auto rows = static_cast<int>(min64(shape.height - top, THREADS));
    const auto thread = static_cast<int>(threadIdx.x);
    const bool has_row = thread < rows;
    const int y = has_row ? top + thread : top;
    const int row_start = y * (row_size + 1) + 1;

    Row row = {image.scratch[row_start - 1]};
    UnalignedPiece next;
    next.load(image.scratch, row_start, filtered_size);
    for (int step = 0; step < pieces + rows - 1; step++) {
        const int x = (step - thread) * PIECE_BYTES;
        if (has_row && x >= 0 && x < row_size) {
            const Piece filtered = next.cut(row_start);
            next.load(image.scratch, row_start + x + PIECE_BYTES, filtered_size);
            Piece above = {};
            if (thread > 0) {
                above.load_aligned(&shared.finished[(step - 1) % 2][thread - 1]);
            } else if (y > 0) {
                above.load(view_row(&image.pixels, y - 1), x, row_size);
                above = in_other_order(above, shape.layout.type);
            }
            const Piece piece = row.advance(filtered, above, pixel_bytes(shape.layout));
            piece.store_aligned(&shared.finished[step % 2][thread]);
            in_other_order(piece, shape.layout.type).store(view_row(&image.pixels, y), x, row_size);
        }
        block_barrier();
    }
    return row.filter < PNG_FILTERS;
}

// The steps and the encoder run on a declined image too, and must not meet stale memory.
DEVICE_FN void clear_pixels(const decode_image &image) {
    const int64_t row_size = image.pixels.width * pixel_bytes(image.layout);
    for (int64_t y = 0; y < image.pixels.height; y++)
        for (int64_t x = int64_t{threadIdx.x} * Access::BYTES; x < row_size;
             x += int64_t{THREADS} * Access::BYTES)
            Access{}.store(view_row(&image.pixels, y), x, row_size);
}

__global__ void __launch_bounds__(THREADS)
    unfilter_kernel(const decode_image *images, uint8_t *accepted) {
    decode_image image = images[blockIdx.x];
    image.scratch = in_global_memory(image.scratch);
    image.pixels.data = in_global_memory(image.pixels.data);
    if (!accepted[blockIdx.x])
        return clear_pixels(image);
    bool valid = true;
    for (int top = 0; top < image.pixels.height; top += THREADS)
        valid &= unfilter_rows(image, top, block_shared<Shared>());
    if (block_any(!valid) && threadIdx.x == 0)
        accepted[blockIdx.x] = false;
}

} // namespace

launch_status launch_png_unfilter(const decode_batch *batch) {
    return launch_kernel("unfilter", unfilter_kernel,
                         {static_cast<unsigned>(batch->count), THREADS, sizeof(Shared)},
                         batch->stream, batch->device_images, batch->accepted);
}
