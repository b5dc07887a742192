// The PNG encoder on the GPU. docs/png-encoder.md explains its rules.
#include "kernels/png/encode_stages.cuh"

size_t png_encode_scratch_size(shape shape) {
    const chunking chunks = chunking_of(shape);
    return static_cast<size_t>(records_offset(chunks)) +
           static_cast<size_t>(chunks.count) * sizeof(ChunkRecord);
}

size_t png_encode_output_bound(shape shape) {
    const chunking chunks = chunking_of(shape);
    return static_cast<size_t>(chunks.stream_size +
                               chunks.count * (MAX_CHUNK_GROWTH + IDAT_FRAME_BYTES));
}

launch_status launch_png_encode(const encode_batch *batch) {
    launch_status status = {cudaSuccess, nullptr};
    for (const auto stage :
         {launch_png_filter, launch_png_parse, launch_png_plan, launch_png_place, launch_png_pack})
        if (!status.error)
            status = stage(*batch);
    return status;
}
