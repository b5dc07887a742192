#include "tests/kernels/inflate_judge.h"

#define ZLIB_CONST
#include <cuda_runtime_api.h>
#include <string.h>
#include <zlib.h>

#include "formats/png/inflate_span.h"
#include "kernels/png/decode.h"

enum { MAX_OUTPUT = 1 << 18, RAW_DEFLATE = -MAX_WBITS };

static void must(bool ok) {
    if (!ok)
        abort();
}

static void *on_device(const void *data, size_t size) {
    void *memory;
    must(cudaMalloc(&memory, size ? size : 1) == cudaSuccess);
    must(!data || cudaMemcpy(memory, data, size, cudaMemcpyHostToDevice) == cudaSuccess);
    return memory;
}

static bool kernel_inflates(struct bytes stream, uint8_t *output, size_t size) {
    /* One gray row, whose filter byte is the first of the output. */
    const struct shape shape = {(int64_t)size - 1, 1, make_layout(1, SAMPLE_U8)};
    const struct decode_image image = {.coded = on_device(stream.data, stream.size),
                                       .scratch =
                                           on_device(NULL, (size_t)png_decode_scratch_size(shape)),
                                       .pixels = {.width = shape.width, .height = shape.height},
                                       .layout = shape.layout,
                                       .coded_size = (uint32_t)stream.size};
    const struct decode_batch batch = {NULL, 1, &image, on_device(&image, sizeof image),
                                       on_device(NULL, 1)};
    uint8_t accepted;
    must(launch_png_inflate(&batch).error == cudaSuccess &&
         cudaMemcpy(&accepted, batch.accepted, 1, cudaMemcpyDeviceToHost) == cudaSuccess &&
         (!accepted ||
          cudaMemcpy(output, image.scratch, size, cudaMemcpyDeviceToHost) == cudaSuccess));
    const void *buffers[] = {image.coded, image.scratch, batch.device_images, batch.accepted};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        must(cudaFree((void *)buffers[i]) == cudaSuccess);
    return accepted;
}

/* The CPU's inflater of pieces, which leaves the zlib wrapper to others. */
static bool span_inflates(struct bytes deflate, struct bytes expected) {
    static struct span_inflater span;
    static uint16_t made[MAX_OUTPUT + 2 * SPAN_SLACK];
    struct markers markers = {.data = made, .room = COUNT_OF(made)};
    span_start(&span, &(struct block_start){.cursor.data = deflate});
    const bool ended = span_inflate(&span, UINT64_MAX, &markers) == SPAN_FINISHED &&
                       span_bit(&span) <= 8 * deflate.size && markers.reach == 0 &&
                       markers.size <= MAX_OUTPUT;
    must(!ended || markers.size == expected.size);
    for (size_t i = 0; ended && i < markers.size; i++)
        must(made[i] == expected.data[i]);
    return ended;
}

/* Whether the stream ended. */
static bool zlib_inflates(z_stream *state, int window_bits, struct bytes input, uint8_t *output,
                          size_t room) {
    *state =
        (z_stream){.next_in = input.data, .avail_in = (uInt)input.size, .avail_out = (uInt)room};
    state->next_out = output;
    must(inflateInit2(state, window_bits) == Z_OK);
    const bool ended = inflate(state, Z_FINISH) == Z_STREAM_END;
    inflateEnd(state);
    return ended;
}

enum verdict judge_stream(struct bytes stream, size_t size) {
    uint8_t *expected = malloc(size), *actual = malloc(size);
    must(expected && actual);
    z_stream state;
    const bool valid = zlib_inflates(&state, MAX_WBITS, stream, expected, size) &&
                       state.avail_in == 0 && state.total_out == size;
    const bool agree = kernel_inflates(stream, actual, size) == valid &&
                       (!valid || memcmp(expected, actual, size) == 0);
    free(expected);
    free(actual);
    return !agree ? THEY_DIFFER : valid ? BOTH_ACCEPT : BOTH_REFUSE;
}

enum verdict judge_deflate(struct bytes deflate, int extra) {
    static uint8_t output[MAX_OUTPUT];
    z_stream state;
    const bool valid = zlib_inflates(&state, RAW_DEFLATE, deflate, output, sizeof output);
    if (span_inflates(deflate, (struct bytes){output, state.total_out}) != valid)
        return THEY_DIFFER;
    if (valid)
        deflate.size = state.total_in;
    const uLong sum = adler32(1, output, (uInt)state.total_out);
    const uint8_t header[] = {0x78, 0x01};
    const uint8_t trailer[] = {(uint8_t)(sum >> 24), (uint8_t)(sum >> 16), (uint8_t)(sum >> 8),
                               (uint8_t)sum};
    struct buffer stream = {0};
    cuimg_error error;
    must(buffer_append(&stream, header, sizeof header, &error) &&
         buffer_append(&stream, deflate.data, deflate.size, &error) &&
         buffer_append(&stream, trailer, sizeof trailer, &error));
    const enum verdict verdict =
        judge_stream(buffer_bytes(&stream), (size_t)max64((int64_t)state.total_out + extra, 2));
    buffer_free(&stream);
    return verdict;
}
