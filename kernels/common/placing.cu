#include "kernels/common/placing.cuh"

namespace {

__global__ void __launch_bounds__(PLACING_THREADS)
    place_images_kernel(const encode_image *images, int count, uint64_t *ends) {
    const auto place_of = [&](int64_t i) {
        return reinterpret_cast<OutputPlace *>(images[i].scratch);
    };
    place_in_order(
        count, [&](int64_t i) { return place_of(i)->size; },
        [&](int64_t i, uint64_t offset) {
            place_of(i)->offset = offset;
            ends[i] = offset + place_of(i)->size;
        });
}

} // namespace

launch_status launch_place_images(const encode_batch &batch) {
    return launch_kernel("place_images", place_images_kernel,
                         {1, PLACING_THREADS, sizeof(PlacingMemory)}, batch.stream,
                         batch.device_images, batch.count, batch.output_ends);
}
