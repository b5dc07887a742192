// Stage 4: prefix sums of the planned sizes give each IDAT its place in the output, first within
// its image and then within the batch.
#include "kernels/png/encode_stages.cuh"

namespace {

DEVICE_FN uint64_t block_total(uint64_t value) {
    uint64_t total;
    block_exclusive_sum(value, block_shared<PlacingMemory>().warp_totals, total);
    return total;
}

__global__ void __launch_bounds__(PLACING_THREADS)
    png_place_chunks_kernel(const encode_image *images) {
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
        record.place.size = size;
        record.adler = adler_checksum(shares, scratch.stream_size());
    }
}

} // namespace

launch_status launch_png_place(const encode_batch &batch) {
    const launch_status status = launch_stage("png_place_chunks", png_place_chunks_kernel, batch,
                                              {one_block, PLACING_THREADS, sizeof(PlacingMemory)});
    return status.error ? status : launch_place_images(batch);
}
