#include "kernels/jpeg/decode_file.cuh"

using namespace jpeg_decoder;

size_t jpeg_decode_scratch_size(const jpeg_frame *frame) {
    return scratch_layout(*frame).size;
}

launch_status launch_jpeg_decode(const decode_batch *batch) {
    launch_status status = {};
    for (const auto queue :
         {queue_codes, queue_unstuffing, queue_spans, queue_blocks, queue_colour})
        queue(*batch, status);
    return status;
}
