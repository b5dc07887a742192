// The encoder's stages, in order.
#pragma once

#include "kernels/common/stages.cuh"
#include "kernels/png/encode_scratch.cuh"

launch_status launch_png_filter(const encode_batch &batch);
launch_status launch_png_parse(const encode_batch &batch);
launch_status launch_png_plan(const encode_batch &batch);
launch_status launch_png_place(const encode_batch &batch);
launch_status launch_png_pack(const encode_batch &batch);

inline int64_t block_per_chunk(const encode_image &image) {
    return chunking_of(shape_of(image)).count;
}
