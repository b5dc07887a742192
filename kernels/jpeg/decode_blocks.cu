// Turns blocks of coefficients into planes of samples, a block to a thread. A tile's blocks follow
// each other in one plane, so they share their tables and take about as long as each other.
#include "kernels/jpeg/decode_bands.cuh"
#include "kernels/jpeg/decode_idct.cuh"

namespace jpeg_decoder {
namespace {

constexpr uint32_t THREADS = 128;

struct Shared {
    Code ac;
    alignas(16) uint32_t quantisers[JPEG_BLOCK_SIZE];
    // In zigzag order. The last row takes what falls beyond the end of a block.
    alignas(16) int16_t coefficients[JPEG_BLOCK_SIZE + 1][THREADS];
};

__host__ DEVICE_FN uint32_t plane_blocks(const jpeg_frame &frame, uint32_t component) {
    return jpeg_blocks_before(&frame, component + 1) - jpeg_blocks_before(&frame, component);
}

__host__ DEVICE_FN uint32_t plane_tiles(const jpeg_frame &frame, uint32_t component) {
    return (plane_blocks(frame, component) + THREADS - 1) / THREADS;
}

struct Block {
    uint32_t component, number, x, y; // within the plane
    bool exists;
};

// Also loads the quantisers and clears the coefficients, for after the next barrier.
DEVICE_FN Block start_block(const File &file) {
    Shared &shared = block_shared<Shared>();
    uint32_t component = 0, rest = blockIdx.x;
    for (; rest >= plane_tiles(file.frame, component); component++)
        rest -= plane_tiles(file.frame, component);
    if (threadIdx.x < JPEG_BLOCK_SIZE)
        shared.quantisers[threadIdx.x] = file.tables->quantisers[component][threadIdx.x];
#pragma unroll
    for (uint32_t i = 0; i < JPEG_BLOCK_SIZE * sizeof(int16_t) / sizeof(uint4); i++)
        reinterpret_cast<uint4 *>(shared.coefficients)[i * THREADS + threadIdx.x] = {};
    const uint32_t number = rest * THREADS + threadIdx.x, across = file.blocks_across(component);
    return {component, number, number % across, number / across,
            number < plane_blocks(file.frame, component)};
}

DEVICE_FN void transform(const File &file, const Block &block, int dc) {
    warp_barrier(); // the lanes have taken different times to get here
    if (!block.exists)
        return;
    const Shared &shared = block_shared<Shared>();
    const auto coefficient = [&](int i) {
        return i == 0 ? dc : shared.coefficients[i][threadIdx.x];
    };
    uint8_t *samples =
        file.plane_row(block.component, block.y * JPEG_BLOCK_SIDE) + block.x * JPEG_BLOCK_SIDE;
    if (!transform_block(coefficient, shared.quantisers, samples,
                         file.blocks_across(block.component) * JPEG_BLOCK_SIDE))
        file.decline();
}

DEVICE_FN uint32_t place_in_scan(const File &file, const Block &block) {
    // Each factor is 1 or 2.
    const jpeg_sampling sampling = jpeg_sampling_of(&file.frame, block.component);
    const uint32_t wide = sampling.across - 1, tall = sampling.down - 1;
    const uint32_t mcu = (block.y >> tall) * file.frame.mcus_across + (block.x >> wide);
    return mcu * file.mcu_blocks() + jpeg_mcu_blocks_before(&file.frame, block.component) +
           ((block.y & tall) << wide) + (block.x & wide);
}

// Returns false if a value lies beyond the block, as that of an invalid code does.
DEVICE_FN bool read_ac(Shared &shared, BitReader reader) {
    Symbol symbol;
    uint32_t place = 0;
    do {
        const uint32_t window = reader.window();
        symbol = shared.ac.decode(window);
        reader.skip(symbol);
        place = min(place + symbol.advance(), uint32_t{JPEG_BLOCK_SIZE});
        shared.coefficients[place][threadIdx.x] = symbol.value(window);
    } while (place < JPEG_BLOCK_SIZE - 1);
    return place < JPEG_BLOCK_SIZE || symbol.value_bits() == 0;
}

DEVICE_FN void transform_scan(const File &file) {
    Shared &shared = block_shared<Shared>();
    if (file.is_declined())
        return;
    const Block block = start_block(file);
    const IndexEntry entry = block.exists ? file.index[place_in_scan(file, block)] : IndexEntry{};
    block_copy(&shared.ac, &file.codes[block.component].ac);
    const BitReader reader(file.stream, entry.ac_bit);
    block_barrier();
    if (block.exists && !read_ac(shared, reader))
        file.decline();
    transform(file, block, entry.dc);
}

DEVICE_FN void transform_bands(const File &file) {
    Shared &shared = block_shared<Shared>();
    const Progression progression(file);
    const Block block = start_block(file);
    block_barrier();
    int dc = 0;
    if (block.exists) {
        dc = progression.dc(jpeg_blocks_before(&file.frame, block.component) + block.number);
        progression.read_ac(block.component, block.x, block.y, [&](int i) -> int16_t & {
            return shared.coefficients[i][threadIdx.x];
        });
    }
    transform(file, block, dc);
}

template <bool Scan>
__host__ DEVICE_FN uint32_t count_tiles(const jpeg_frame &frame) {
    const uint32_t tiles = plane_tiles(frame, 0) + (frame.components - 1) * plane_tiles(frame, 1);
    return (frame.scan_size > 0) == Scan ? tiles : 0;
}

} // namespace

void queue_blocks(const decode_batch &batch, launch_status &status) {
    queue_stage<transform_scan, count_tiles<true>, THREADS>("jpeg_transform_scan", sizeof(Shared),
                                                            batch, status);
    queue_stage<transform_bands, count_tiles<false>, THREADS>("jpeg_transform_bands",
                                                              sizeof(Shared), batch, status);
}

} // namespace jpeg_decoder
