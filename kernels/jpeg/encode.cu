// The JPEG encoder on the GPU. docs/jpeg-encoder.md explains it.
#include "kernels/jpeg/encode_scratch.cuh"

using namespace jpeg_encoder;

// A byte for each sample, which only noise at the highest qualities exceeds.
size_t jpeg_encode_output_bound(shape shape, const jpeg_encode_settings *settings) {
    const McuGrid grid = mcu_grid(shape, *settings);
    return size_t(grid.count) * grid.blocks * JPEG_BLOCK_SIZE;
}

size_t jpeg_encode_scratch_size(shape shape, const jpeg_encode_settings *settings) {
    const int segments = mcu_grid(shape, *settings).segments;
    return pool_offset(segments) +
           pool_words(jpeg_encode_output_bound(shape, settings), segments) * sizeof(uint32_t);
}

launch_status launch_jpeg_encode(const encode_batch *batch) {
    const launch_status status = launch_coding(*batch);
    return status.error ? status : launch_joining(*batch);
}
