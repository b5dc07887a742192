/* Both stages of the PNG decoder on one mixed batch, whose streams zlib made. */
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/image.h"
#include "kernels/png/decode.h"
#include "tests/kernels/fixture.h"

enum { IMAGES = 24, PADDING = 0xc7, NO_SUCH_FILTER = 5 };
enum fault { NONE, WRONG_FILTER, WRONG_CHECKSUM, CUT_SHORT };

struct sample {
    struct shape shape;
    enum fault fault;
    uint8_t *rows; /* as in the file, before filtering */
};

/* Written from the PNG specification, apart from the product's. */
static int predict(int filter, int a, int b, int c) {
    const int p = a + b - c, pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
    const int predictions[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c,
                               0};
    return predictions[filter];
}

static uint8_t *filter_rows(const struct sample *sample, uint64_t *seed) {
    const int64_t size = row_bytes(sample->shape), back = pixel_bytes(sample->shape.layout);
    uint8_t *filtered = test_malloc((size_t)png_filtered_size(sample->shape)), *next = filtered;
    for (int64_t y = 0; y < sample->shape.height; y++) {
        const bool wrong = sample->fault == WRONG_FILTER && y == sample->shape.height - 1;
        const int filter = *next++ = wrong ? NO_SUCH_FILTER : random_next(seed) % NO_SUCH_FILTER;
        const uint8_t *row = sample->rows + y * size;
        for (int64_t x = 0; x < size; x++)
            *next++ = (uint8_t)(row[x] - predict(filter, x >= back ? row[x - back] : 0,
                                                 y > 0 ? row[x - size] : 0,
                                                 y > 0 && x >= back ? row[x - size - back] : 0));
    }
    return filtered;
}

/* Noise of several strengths, and copies of earlier bytes. */
static void draw(struct sample *sample, uint64_t *seed) {
    const size_t size = (size_t)(row_bytes(sample->shape) * sample->shape.height);
    const uint32_t spread = 1U << random_next(seed) % 9;
    uint8_t *bytes = sample->rows = test_malloc(size);
    for (size_t i = 0, back = 0; i < size; i++) {
        if (random_next(seed) % 200 == 0)
            back = back ? 0 : random_next(seed) % (i + 1);
        bytes[i] = back ? bytes[i - back] : (uint8_t)(250 + random_next(seed) % spread);
    }
}

static struct decode_image upload(const struct sample *sample, int index, uint64_t *seed) {
    static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_FILTERED, Z_RLE, Z_FIXED,
                                     Z_HUFFMAN_ONLY};
    const size_t size = (size_t)png_filtered_size(sample->shape), room = 2 * size + 64;
    uint8_t *filtered = filter_rows(sample, seed), *stream = test_malloc(room);
    z_stream zlib = {
        .next_in = filtered, .avail_in = (uInt)size, .next_out = stream, .avail_out = (uInt)room};
    assert_int_equal(deflateInit2(&zlib, index % 10, Z_DEFLATED, MAX_WBITS, 9 - index % 7,
                                  strategies[index / 2 % 5]),
                     Z_OK);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    stream[zlib.total_out - 1] ^= sample->fault == WRONG_CHECKSUM;
    const size_t stream_size = sample->fault == CUT_SHORT ? zlib.total_out / 2 : zlib.total_out;

    const int64_t pitch =
        index % 3 ? round_up(row_bytes(sample->shape), 32) : row_bytes(sample->shape);
    const struct decode_image image = {
        device_upload(stream, stream_size),
        device_memory((size_t)png_decode_scratch_size(sample->shape)),
        whole_view(sample->shape, device_memory((size_t)(pitch * sample->shape.height)), pitch),
        sample->shape.layout,
        (uint32_t)stream_size,
        {{0}}};
    assert_cuda(cudaMemset(image.pixels.data, PADDING, (size_t)(pitch * sample->shape.height)));
    test_free(filtered);
    test_free(stream);
    return image;
}

static void check_pixels(const struct sample *sample, struct view pixels) {
    const int64_t size = row_bytes(sample->shape), swap = sample->shape.layout.type == SAMPLE_U16;
    uint8_t *actual = test_malloc((size_t)(pixels.pitch * pixels.height));
    device_download(actual, pixels.data, (size_t)(pixels.pitch * pixels.height));
    for (int64_t y = 0; y < pixels.height; y++)
        for (int64_t x = sample->fault ? size : 0; x < pixels.pitch; x++)
            assert_int_equal(actual[y * pixels.pitch + x],
                             x < size ? sample->rows[y * size + (x ^ swap)] : PADDING);
    test_free(actual);
}

static void damaged_files_fail_alone(void **state) {
    static const int64_t sizes[][2] = {{1, 1}, {3, 300}, {700, 2}, {48, 5}, {131, 47}};
    const int64_t scale = device_is_slow() ? 1 : 7;
    struct sample samples[IMAGES];
    struct decode_image images[IMAGES];
    uint64_t seed = 1;
    for (int i = 0; i < IMAGES; i++) {
        const int64_t *size = sizes[i % 5], by = i < 5 ? 1 : scale;
        samples[i] = (struct sample){{size[0] * by, size[1] * by,
                                      make_layout(1 + i % 4, i / 4 % 2 ? SAMPLE_U16 : SAMPLE_U8)},
                                     i % 7 == 6 ? (enum fault)(WRONG_FILTER + i / 7) : NONE,
                                     NULL};
        draw(&samples[i], &seed);
        images[i] = upload(&samples[i], i, &seed);
    }
    const struct decode_batch batch = {NULL, IMAGES, images, device_upload(images, sizeof images),
                                       device_memory(IMAGES)};
    assert_launched(launch_png_inflate(&batch));
    assert_launched(launch_png_unfilter(&batch));

    uint8_t accepted[IMAGES];
    device_download(accepted, batch.accepted, IMAGES);
    for (int i = 0; i < IMAGES; i++) {
        assert_int_equal(accepted[i], samples[i].fault == NONE);
        check_pixels(&samples[i], images[i].pixels);
        test_free(samples[i].rows);
        device_free((void *)images[i].coded);
        device_free(images[i].scratch);
        device_free(images[i].pixels.data);
    }
    device_free((void *)batch.device_images);
    device_free(batch.accepted);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_fail_alone)};
    return run_kernel_tests(tests);
}
