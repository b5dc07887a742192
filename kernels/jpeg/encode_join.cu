// Joins the segments' bits into the bytes of a scan, where a zero follows each that looks like a
// marker. A segment takes the bytes that end in it, and a warp takes a segment.
#include "kernels/jpeg/encode_scratch.cuh"

namespace jpeg_encoder {
namespace {

constexpr int WARPS = 4;

// None where the pool ran out, since some are then missing.
DEVICE_FN int whole_segments(const Scratch &scratch) {
    const ImageRecord &record = scratch.record();
    return scratch.pool_holds(record.words_taken) ? record.segments : 0;
}

DEVICE_FN int segment_of_warp() {
    return int(blockIdx.x * WARPS + threadIdx.x / WARP_LANES);
}

// Of a segment that is not the last, and so is longer than that.
DEVICE_FN uint32_t last_32_bits(const Scratch &scratch, const SegmentRecord &segment) {
    const uint32_t *end = scratch.words_of(segment) + segment.bits / 32;
    return __funnelshift_l(end[0], end[-1], segment.bits);
}

// Up to four bytes, from the highest down.
struct ByteGroup {
    uint32_t word;
    int count;

    DEVICE_FN uint8_t byte(int i) const {
        return uint8_t(word >> (24 - 8 * i));
    }
    DEVICE_FN unsigned stuffed_size() const {
        unsigned size = count;
#pragma unroll
        for (int i = 0; i < 4; i++)
            size += i < count && byte(i) == JPEG_MARKER;
        return size;
    }
};

// The lanes call visit(group) together, with consecutive groups of the segment's bytes.
template <typename Visit>
DEVICE_FN void for_each_group(const Scratch &scratch, int index, Visit visit) {
    const SegmentRecord &segment = scratch.segment(index);
    const uint32_t *words = scratch.words_of(segment);
    const uint32_t carried = segment.carried_bits;
    const uint32_t before = carried ? last_32_bits(scratch, scratch.segment(index - 1)) : 0;
    const int bytes = int((carried + segment.bits) / 8);
    for (int i = lane_index(); (i - lane_index()) * 4 < bytes; i += WARP_LANES) {
        ByteGroup group = {0, 0};
        if (i * 4 < bytes)
            group = {__funnelshift_r(words[i], i > 0 ? words[i - 1] : before, carried),
                     min(bytes - i * 4, 4)};
        visit(group);
    }
}

__global__ void __launch_bounds__(PLACING_THREADS)
    jpeg_place_bits_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    place_in_order(
        whole_segments(scratch), [&](int64_t i) { return scratch.segment(i).bits; },
        [&](int64_t i, uint64_t offset) { scratch.segment(i).carried_bits = offset % 8; });
}

__global__ void __launch_bounds__(WARPS *WARP_LANES)
    jpeg_count_bytes_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    const int index = segment_of_warp();
    if (index >= whole_segments(scratch))
        return;
    unsigned size = 0;
    for_each_group(scratch, index, [&](ByteGroup group) { size += group.stuffed_size(); });
    size = warp_sum(size);
    if (lane_index() == 0)
        scratch.segment(index).size = size;
}

__global__ void __launch_bounds__(PLACING_THREADS)
    jpeg_place_bytes_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    const uint64_t size = place_in_order(
        whole_segments(scratch), [&](int64_t i) { return scratch.segment(i).size; },
        [&](int64_t i, uint64_t offset) { scratch.segment(i).offset = offset; });
    if (threadIdx.x == 0 && size <= images[blockIdx.y].output_bound)
        scratch.record().place.size = size;
}

__global__ void __launch_bounds__(WARPS *WARP_LANES)
    jpeg_write_bytes_kernel(const encode_image *images, uint8_t *output) {
    const Scratch scratch(images[blockIdx.y]);
    const ImageRecord &record = scratch.record();
    const int index = segment_of_warp();
    if (index >= record.segments || record.place.size == 0)
        return;
    output += record.place.offset + scratch.segment(index).offset;
    for_each_group(scratch, index, [&](ByteGroup group) {
        const unsigned size = group.stuffed_size(), end = warp_inclusive_sum(size);
        uint8_t *to = output + (end - size);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (i >= group.count)
                break;
            *to++ = group.byte(i);
            if (group.byte(i) == JPEG_MARKER)
                *to++ = 0;
        }
        output += warp_read(end, WARP_LANES - 1);
    });
}

int64_t warp_per_segment(const encode_image &image) {
    return ceil_div(mcu_grid(image).segments, WARPS);
}

} // namespace

launch_status launch_joining(const encode_batch &batch) {
    const StageGeometry<encode_image> by_image = {one_block, PLACING_THREADS,
                                                  sizeof(PlacingMemory)};
    const StageGeometry<encode_image> by_segment = {warp_per_segment, WARPS * WARP_LANES, 0};
    launch_status status = launch_stage("jpeg_place_bits", jpeg_place_bits_kernel, batch, by_image);
    if (!status.error)
        status = launch_stage("jpeg_count_bytes", jpeg_count_bytes_kernel, batch, by_segment);
    if (!status.error)
        status = launch_stage("jpeg_place_bytes", jpeg_place_bytes_kernel, batch, by_image);
    if (!status.error)
        status = launch_place_images(batch);
    if (!status.error)
        status = launch_stage("jpeg_write_bytes", jpeg_write_bytes_kernel, batch, by_segment,
                              batch.output);
    return status;
}

} // namespace jpeg_encoder
