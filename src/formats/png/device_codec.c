#include "formats/png/device_codec.h"

#include "formats/png/container.h"
#include "formats/png/png.h"
#include "kernels/png/decode.h"
#include "kernels/png/encode.h"

/* On one core: for each compressed byte, and for each byte of pixels. */
static const double INFLATE_NS = 3, UNFILTER_NS = 0.6, ENCODE_NS = 2;
/* A thread block decodes a whole file. */
static const double SLOWER_THAN_A_CORE = 3;

static bool accepts_file(const struct decoder *decoder, struct decode_needs *needs) {
    const struct shape shape = decoder->rows->shape;
    const size_t stream_size = png_plain_stream_size(decoder);
    if (stream_size == 0 || !png_decode_takes(shape, stream_size))
        return false;
    *needs = (struct decode_needs){.coded_size = stream_size,
                                   .scratch_size = (size_t)png_decode_scratch_size(shape),
                                   .spared_ns = INFLATE_NS * (double)stream_size +
                                                UNFILTER_NS * (double)png_filtered_size(shape)};
    needs->latency_ns = SLOWER_THAN_A_CORE * needs->spared_ns;
    return true;
}

static bool stage(const struct decoder *decoder, const struct decode_needs *needs, uint8_t *coded) {
    return png_copy_plain_stream(decoder, coded, &(cuimg_error){0});
}

static struct launch_status launch_decoding(const struct decode_batch *batch) {
    const struct launch_status status = launch_png_inflate(batch);
    return status.error ? status : launch_png_unfilter(batch);
}

const struct device_decoder png_device_decoder = {accepts_file, stage, launch_decoding};

static bool accepts_result(const struct encoding *encoding, struct encode_needs *needs) {
    if (encoding->options->bilevel || encoding->options->compression != FAST_COMPRESSION)
        return false;
    *needs =
        (struct encode_needs){.scratch_size = png_encode_scratch_size(encoding->shape),
                              .output_bound = png_encode_output_bound(encoding->shape),
                              .spared_ns = ENCODE_NS * (double)png_filtered_size(encoding->shape)};
    return true;
}

static bool write_head(const struct encoding *encoding, struct sink *sink, cuimg_error *error) {
    return write_png_head(sink, encoding->shape, encoding->metadata, encoding->options, error);
}

const struct device_encoder png_device_encoder = {accepts_result, launch_png_encode, write_head,
                                                  write_png_tail};
