// From pixels to each segment's string of bits. Samples and coefficients never leave the chip.
#include "kernels/jpeg/encode_dct.cuh"
#include "kernels/jpeg/encode_huffman.cuh"
#include "kernels/jpeg/encode_samples.cuh"

namespace jpeg_encoder {
namespace {

// Marks a block that only fills up its MCU. It repeats the DC value before it, and has no others.
constexpr int DUMMY = INT32_MIN;
// These ones follow the last block, and those that do not complete a byte are never written.
constexpr int PADDING_BITS = 7;

struct Shared {
    alignas(16) int reciprocals[JPEG_ENCODE_COMPONENTS][JPEG_BLOCK_SIZE]; // in coded order
    CodePair codes;
    SegmentSamples samples;
    // In coded order, two at a time, so that each thread keeps to a bank of its own.
    int16_t coefficients[JPEG_BLOCK_SIZE / 2][SEGMENT_THREADS][2];
    // These two go by the blocks' order in the scan.
    int dc[SEGMENT_THREADS];
    uint32_t bits[SEGMENT_THREADS]; // each block's length, and then its start
    uint32_t warp_totals[SEGMENT_THREADS / WARP_LANES];
    uint32_t *words; // the segment's room in the pool; null if there was none
};

// The block that a thread has.
struct Role {
    int component;
    int order;        // in the scan, from the first block of the MCU before the segment
    int previous;     // the order of the component's block before it
    bool has_samples; // it is no dummy, and its MCU is one of the image's
    bool is_coded;    // by this segment
    bool ends_the_scan;
};

DEVICE_FN Role find_role(const view &pixels, const McuGrid &grid, int first_mcu) {
    const int mcus = grid.per_segment + 1;
    const int block = int(threadIdx.x) / mcus, mcu = int(threadIdx.x) % mcus;
    const int index = first_mcu + mcu;
    Role role;
    role.component = max(0, block - grid.luma_blocks + 1);
    role.order = mcu * grid.blocks + block;
    role.previous = role.order - (role.component > 0 ? grid.blocks
                                  : block > 0        ? 1
                                                     : 1 + grid.blocks - grid.luma_blocks);
    const int luma_block = role.component == 0 ? block : 0;
    const int x = index % grid.across * grid.h_sampling + luma_block % grid.h_sampling;
    const int y = index / grid.across * grid.v_sampling + luma_block / grid.h_sampling;
    role.has_samples =
        index >= 0 && x * JPEG_BLOCK_SIDE < pixels.width && y * JPEG_BLOCK_SIDE < pixels.height;
    role.is_coded = mcu > 0 && index < grid.count;
    role.ends_the_scan = index == grid.count - 1 && block == grid.blocks - 1;
    return role;
}

__device__ constexpr uint8_t ZIGZAG[JPEG_BLOCK_SIZE] = JPEG_ZIGZAG;

DEVICE_FN void load_tables(const encode_image &image, Shared &shared) {
    static_assert(SEGMENT_THREADS == JPEG_ENCODE_COMPONENTS * JPEG_BLOCK_SIZE);
    const int component = threadIdx.x / JPEG_BLOCK_SIZE, index = threadIdx.x % JPEG_BLOCK_SIZE;
    if (component < image.layout.channels)
        shared.reciprocals[component][index] =
            reciprocal_of(settings_of(image).quantisers[component][ZIGZAG[index]]);
    for (unsigned i = threadIdx.x; i < sizeof(CodePair) / sizeof(uint32_t); i += SEGMENT_THREADS)
        reinterpret_cast<uint32_t *>(&shared.codes)[i] =
            reinterpret_cast<const uint32_t *>(&STANDARD_CODES)[i];
}

// Returns the DC value, and leaves all in shared.coefficients.
DEVICE_FN int quantise_block(int component, Shared &shared, uint32_t (&nonzero)[2]) {
    int values[JPEG_BLOCK_SIZE];
#pragma unroll
    for (int y = 0; y < JPEG_BLOCK_SIDE; y++) {
        SampleRow row;
        row.load_aligned(shared.samples.rows[y][threadIdx.x]);
#pragma unroll
        for (int x = 0; x < JPEG_BLOCK_SIDE; x++)
            values[y * JPEG_BLOCK_SIDE + x] = row.get(x);
    }
    transform_block(values);
    const int *reciprocals = shared.reciprocals[component];
    Packet<uint16_t, 2> pair = {};
#pragma unroll
    for (int i = 0; i < JPEG_BLOCK_SIZE; i++) {
        const int value = quantise(values[jpeg_zigzag(i)], reciprocals[i]);
        if (i > 0 && value != 0)
            nonzero[i / 32] |= 1U << i % 32;
        pair.set(i % 2, uint16_t(value));
        if (i % 2)
            pair.store_aligned(shared.coefficients[i / 2][threadIdx.x]);
    }
    return quantise(values[0], reciprocals[0]);
}

// An MCU's first block is never a dummy.
DEVICE_FN int predicted_dc(const Shared &shared, int previous) {
    while (shared.dc[previous] == DUMMY)
        previous--;
    return shared.dc[previous];
}

// Gives the segment its record and its cleared room, and returns where this thread's bits start.
DEVICE_FN uint32_t reserve_bits(const Scratch &scratch, int order, uint32_t length,
                                Shared &shared) {
    shared.bits[order] = length;
    block_barrier();
    uint32_t total;
    shared.bits[threadIdx.x] =
        block_exclusive_sum(shared.bits[threadIdx.x], shared.warp_totals, total);
    const unsigned long long words = words_for(total);
    if (threadIdx.x == 0) {
        SegmentRecord &segment = scratch.segment(blockIdx.x);
        segment.bits = total;
        segment.first_word = atomicAdd(&scratch.record().words_taken, words);
        shared.words =
            scratch.pool_holds(segment.first_word + words) ? scratch.words_of(segment) : nullptr;
    }
    block_barrier();
    if (shared.words)
        for (unsigned i = threadIdx.x; i < words; i += SEGMENT_THREADS)
            in_global_memory(shared.words)[i] = 0;
    block_barrier();
    return shared.bits[order];
}

// Merges bits into cleared words, which a thread shares with its neighbours at both ends.
class BitWriter {
  public:
    DEVICE_FN BitWriter(uint32_t *words, uint32_t start)
        : word(words + start / 32), count(int(start % 32)) {
    }

    // Of fewer than 32 bits.
    DEVICE_FN void put(uint32_t bits, int length) {
        const uint32_t above = __funnelshift_l(pending, 0, length);
        pending = pending << length | bits;
        count += length;
        if (count >= 32) {
            count -= 32;
            atomicOr(word++, __funnelshift_r(pending, above, count));
        }
    }

    DEVICE_FN void finish() {
        if (count > 0)
            atomicOr(word, pending << (32 - count));
    }

  private:
    uint32_t *word;
    uint32_t pending = 0; // in its lowest `count` bits
    int count;
};

__global__ void __launch_bounds__(SEGMENT_THREADS, 4) jpeg_code_kernel(const encode_image *images) {
    const encode_image &image = images[blockIdx.y];
    const Scratch scratch(image);
    if (int(blockIdx.x) >= scratch.record().segments)
        return;
    Shared &shared = block_shared<Shared>();
    const McuGrid grid = mcu_grid(image);
    const int first_mcu = int(blockIdx.x) * grid.per_segment - 1;
    load_tables(image, shared);
    sample_segment(image.pixels, grid, first_mcu, shared.samples);
    block_barrier();

    const Role role = find_role(image.pixels, grid, first_mcu);
    Coefficients block = {};
    // Before the first MCU, every prediction is zero.
    int dc = role.order < grid.blocks && first_mcu < 0 ? 0 : DUMMY;
    if (role.has_samples)
        dc = quantise_block(role.component, shared, block.nonzero);
    shared.dc[role.order] = dc;
    block_barrier();
    if (role.is_coded && role.has_samples)
        block.dc_step = dc - predicted_dc(shared, role.previous);

    const auto code = [&](auto put) {
        const auto ac_value = [&](unsigned i) {
            return shared.coefficients[i / 2][threadIdx.x][i % 2];
        };
        if (role.is_coded)
            code_block(role.component ? shared.codes.chroma : shared.codes.luma, block, ac_value,
                       put);
        if (role.ends_the_scan)
            put((1U << PADDING_BITS) - 1, PADDING_BITS);
    };
    uint32_t length = 0;
    code([&](uint32_t, int more) { length += more; });
    const uint32_t start = reserve_bits(scratch, role.order, length, shared);
    if (!shared.words || length == 0)
        return;
    BitWriter writer(in_global_memory(shared.words), start);
    code([&](uint32_t bits, int more) { writer.put(bits, more); });
    writer.finish();
}

__global__ void jpeg_start_kernel(const encode_image *images) {
    const encode_image &image = images[blockIdx.y];
    Scratch(image).record() = {{0, 0}, 0, mcu_grid(image).segments};
}

int64_t block_per_segment(const encode_image &image) {
    return mcu_grid(image).segments;
}

} // namespace

launch_status launch_coding(const encode_batch &batch) {
    const launch_status status =
        launch_stage("jpeg_start", jpeg_start_kernel, batch, {one_block, 1, 0});
    if (status.error)
        return status;
    return launch_stage("jpeg_code", jpeg_code_kernel, batch,
                        {block_per_segment, SEGMENT_THREADS, sizeof(Shared)});
}

} // namespace jpeg_encoder
