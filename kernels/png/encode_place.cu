// Stage 4: prefix sums of the planned sizes give each IDAT its place in the output, first within
// its image and then within the batch.
#include "kernels/png/encode_stages.cuh"

namespace {

constexpr int THREADS = 256;

struct Shared {
    uint64_t warp_totals[THREADS / WARP_LANES];
};

// Calls place(i, offset) for each of `count` items that lie end to end, and returns their size.
template <typename SizeOf, typename Place>
DEVICE_FN uint64_t place_in_order(int64_t count, SizeOf size_of, Place place) {
    uint64_t end = 0;
    for (int64_t first = 0; first < count; first += THREADS) {
        const int64_t i = first + threadIdx.x;
        uint64_t total;
        const uint64_t before = block_exclusive_sum<uint64_t>(
            i < count ? size_of(i) : 0, block_shared<Shared>().warp_totals, total);
        if (i < count)
            place(i, end + before);
        end += total;
    }
    return end;
}

DEVICE_FN uint64_t block_total(uint64_t value) {
    uint64_t total;
    block_exclusive_sum(value, block_shared<Shared>().warp_totals, total);
    return total;
}

__global__ void __launch_bounds__(THREADS) png_place_chunks_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    adler_sums shares = {0, 0};
    const uint64_t size = place_in_order(
        scratch.chunk_count(),
        [&](int64_t i) {
            return IDAT_FRAME_BYTES + idat_size(scratch.chunk_of(i), scratch.record_of(i).plan);
        },
        [&](int64_t i, uint64_t offset) {
            ChunkRecord &record = scratch.record_of(i);
            record.offset = offset;
            shares.plain += record.adler.plain;
            shares.weighted += record.adler.weighted;
        });
    shares = {block_total(shares.plain), block_total(shares.weighted)};
    if (threadIdx.x == 0) {
        ImageRecord &record = image_record(images[blockIdx.y]);
        record.size = size;
        record.adler = adler_checksum(shares, scratch.stream_size());
    }
}

__global__ void __launch_bounds__(THREADS)
    png_place_images_kernel(const encode_image *images, int count, uint64_t *ends) {
    place_in_order(
        count, [&](int64_t i) { return image_record(images[i]).size; },
        [&](int64_t i, uint64_t offset) {
            ImageRecord &record = image_record(images[i]);
            record.offset = offset;
            ends[i] = offset + record.size;
        });
}

} // namespace

launch_status launch_png_place(const encode_batch &batch) {
    const auto one_block = [](shape) { return int64_t{1}; };
    const launch_status status = launch_stage("png_place_chunks", png_place_chunks_kernel, batch,
                                              {one_block, THREADS, sizeof(Shared)});
    if (status.error)
        return status;
    return launch_kernel("png_place_images", png_place_images_kernel, {1, THREADS, sizeof(Shared)},
                         batch.stream, batch.device_images, batch.count, batch.output_ends);
}
