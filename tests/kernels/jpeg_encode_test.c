/* The GPU's JPEG encoder writes the same files as libjpeg-turbo. */
#include <string.h>

#include "formats/jpeg/device_encoder.h"
#include "formats/jpeg/writer.h"
#include "kernels/jpeg/jpeg.h"
#include "tests/kernels/fixture.h"
#include "tests/unit/scenes.h"

enum { MAX_PICTURES = 512, UNTOUCHED = 0xa5 };
/* Besides the scenes: blocks that each drive one coefficient as far as it goes, and faint blocks
 * of one frequency, which leave long runs of zeros. */
enum { STRONG_WAVES = SCENE_COUNT, FAINT_WAVES, KIND_COUNT };

struct picture {
    struct shape shape;
    int kind;
    struct write_options options;
    struct metadata metadata;
    bool bound_is_set; /* to the size of the scan and `slack` */
    int slack;
};

struct batch {
    int count;
    struct encode_image images[MAX_PICTURES];
    uint64_t expected_ends[MAX_PICTURES];
    struct buffer expected;
    size_t output_size;
    int overflows;
};

static struct shape shape_of(int64_t width, int64_t height, int channels) {
    return (struct shape){width, height, make_layout(channels, SAMPLE_U8)};
}

/* The sign of the transform's cosine. */
static int wave(uint32_t frequency, int64_t position) {
    return (frequency % 8 * (2 * (position % 8) + 1) + 8) % 32 < 16 ? 1 : -1;
}

static void paint(const struct image *image, int kind, uint64_t seed) {
    if (kind < SCENE_COUNT) {
        paint_scene(image, (enum scene)kind, seed);
        return;
    }
    const int channels = image->shape.layout.channels;
    for (int64_t y = 0; y < image->shape.height; y++) {
        for (int64_t i = 0; i < row_bytes(image->shape); i++) {
            const int64_t x = i / channels;
            const uint32_t block = scramble(x / 8, y / 8, seed);
            const bool is_high =
                (wave(block, x) == wave(block / 8, y)) != (block >> (6 + i % channels) & 1);
            view_row(&image->view, y)[i] = kind == STRONG_WAVES ? is_high * 255 : 120 + is_high * 6;
        }
    }
}

/* Checks that the host's file has the device encoder's head and tail, and returns the rest. */
static struct bytes scan_of(struct bytes file, const struct encoding *encoding) {
    cuimg_error error;
    struct memory_sink frame = memory_sink();
    assert_true(jpeg_device_encoder.write_head(encoding, &frame.sink, &error));
    const size_t head = frame.buffer.size;
    assert_true(jpeg_device_encoder.write_tail(&frame.sink, &error));
    const size_t tail = frame.buffer.size - head;
    assert_true(file.size > head + tail);
    assert_memory_equal(file.data, frame.buffer.data, head);
    assert_memory_equal(file.data + file.size - tail, frame.buffer.data + head, tail);
    buffer_free(&frame.buffer);
    return (struct bytes){file.data + head, file.size - head - tail};
}

/* The rows lie end to end, so odd widths give every alignment, and nothing follows the last. */
static void add_image(struct batch *batch, const struct picture *picture,
                      const struct image *image) {
    cuimg_error error;
    const struct shape shape = image->shape;
    const struct encoding encoding = {shape, &picture->metadata, &picture->options};
    struct row_source rows = resident_rows(shape, image->view);
    struct memory_sink file = memory_sink();
    assert_true(write_jpeg(&rows, encoding.metadata, encoding.options, &file.sink, NULL, &error));
    const struct bytes scan = scan_of(buffer_bytes(&file.buffer), &encoding);

    struct encode_needs needs;
    assert_true(jpeg_device_encoder.accepts(&encoding, &needs));
    if (picture->bound_is_set) {
        assert_true(scan.size + picture->slack <= needs.output_bound);
        needs.output_bound = scan.size + picture->slack;
    }
    if (scan.size <= needs.output_bound)
        assert_true(buffer_append(&batch->expected, scan.data, scan.size, &error));
    else
        batch->overflows++;
    buffer_free(&file.buffer);

    assert_in_range(batch->count, 0, MAX_PICTURES - 1);
    void *pixels = device_upload(image->view.data, (size_t)(shape.height * row_bytes(shape)));
    batch->expected_ends[batch->count] = batch->expected.size;
    batch->images[batch->count++] = (struct encode_image){
        whole_view(shape, pixels, row_bytes(shape)), shape.layout,
        device_memory(needs.scratch_size), needs.output_bound, needs.settings};
    batch->output_size += needs.output_bound;
}

static void add_picture(struct batch *batch, const struct picture *picture) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, picture->shape, &error));
    paint(&image, picture->kind, (uint64_t)batch->count);
    add_image(batch, picture, &image);
    image_free(&image);
}

static void assert_output(const struct batch *batch, const uint8_t *output, const uint64_t *ends) {
    size_t at = 0;
    for (int i = 0; i < batch->count; i++) {
        const struct view *pixels = &batch->images[i].pixels;
        const size_t start = at;
        while (at < batch->expected_ends[i] && output[at] == batch->expected.data[at])
            at++;
        if (at != batch->expected_ends[i] || at != ends[i])
            fail_msg("image %d (%ldx%ld) differs at byte %zu", i, (long)pixels->width,
                     (long)pixels->height, at - start);
    }
    while (at < batch->output_size && output[at] == UNTOUCHED)
        at++;
    assert_int_equal(at, batch->output_size);
}

/* Returns how many images exceeded their bounds. */
static int check_and_destroy(struct batch *batch) {
    uint64_t ends[MAX_PICTURES];
    const size_t count = (size_t)batch->count;
    uint8_t *output = memset(test_malloc(batch->output_size), UNTOUCHED, batch->output_size);
    struct encode_image *table = device_upload(batch->images, count * sizeof *table);
    const struct encode_batch work = {.count = batch->count,
                                      .images = batch->images,
                                      .device_images = table,
                                      .output = device_upload(output, batch->output_size),
                                      .output_ends = device_memory(count * sizeof *ends)};
    assert_launched(jpeg_device_encoder.launch(&work));
    device_download(output, work.output, batch->output_size);
    device_download(ends, work.output_ends, count * sizeof *ends);
    assert_output(batch, output, ends);

    for (size_t i = 0; i < count; i++) {
        device_free(batch->images[i].pixels.data);
        device_free(batch->images[i].scratch);
    }
    const int overflows = batch->overflows;
    device_free(table);
    device_free(work.output);
    device_free(work.output_ends);
    test_free(output);
    buffer_free(&batch->expected);
    test_free(batch);
    return overflows;
}

/* Gray, 4:4:4 and 4:2:0 at that quality, then 4:2:2 and 4:4:0 with random tables, in turn. */
static struct picture nth_coding(int n, int64_t width, int64_t height, int quality) {
    const int coding = n % 5;
    struct picture picture = {
        .shape = shape_of(width, height, coding == 0 ? 1 : 3),
        .kind = n % KIND_COUNT,
        .options = {.quality = quality, .subsampling = coding == 1 ? 444 : 420}};
    if (coding < 3)
        return picture;
    picture.options = (struct write_options){.keep_quality = true};
    struct jpeg_coding *kept = &picture.metadata.jpeg_coding;
    kept->component_count = 3;
    for (int c = 0; c < kept->component_count; c++) {
        kept->components[c].h_sampling = c == 0 && coding == 3 ? 2 : 1;
        kept->components[c].v_sampling = c == 0 && coding == 4 ? 2 : 1;
        for (int i = 0; i < JPEG_BLOCK_SIZE; i++)
            kept->components[c].quantisers[i] =
                (uint16_t)(scramble(c, i, (uint64_t)n) % (4U << (MAX_QUALITY - quality) / 7));
    }
    return picture;
}

static void small_pictures_at_every_quality(void **state) {
    uint64_t seed = 1;
    for (int n = 0; n < (device_is_slow() ? 1000 : 20000);) {
        struct batch *batch = test_calloc(1, sizeof *batch);
        for (; batch->count < MAX_PICTURES; n++) {
            const int64_t width = 1 + random_next(&seed) % (2U << random_next(&seed) % 7);
            const int64_t height = 1 + random_next(&seed) % (4U << random_next(&seed) % 5);
            const struct picture picture = nth_coding(n, width, height, 1 + n / 5 % MAX_QUALITY);
            add_picture(batch, &picture);
        }
        assert_in_range(check_and_destroy(batch), 0, MAX_PICTURES / 20);
    }
}

static void every_kind_over_several_segments(void **state) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    const int side = device_is_slow() ? 150 : 1500;
    for (int n = 0; n < 5 * KIND_COUNT; n++) {
        const struct picture picture = nth_coding(n, side + n, side + n % 17, 90 - n / 2);
        add_picture(batch, &picture);
    }
    assert_int_equal(check_and_destroy(batch), 0);
}

/* The flat half leaves room for the other, whose values take the longest codes. */
static void largest_coefficients(void **state) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    for (int n = 0; n < 10; n++) {
        cuimg_error error;
        const struct picture picture = nth_coding(n, 256, 192, MAX_QUALITY);
        struct image image;
        assert_true(image_create(&image, picture.shape, &error));
        paint(&image, SCENE_FLAT, 0);
        const struct image top = {{256, 96, picture.shape.layout}, image.view};
        paint(&top, n < 5 ? STRONG_WAVES : SCENE_NOISE, (uint64_t)n);
        add_image(batch, &picture, &image);
        image_free(&image);
    }
    assert_int_equal(check_and_destroy(batch), 0);
}

/* A segment has 191 gray blocks. A flat one takes 6 bits, so the last may complete no byte. */
static void scans_that_end_near_a_segment(void **state) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    for (int n = 0; n < 36; n++) {
        const struct picture picture = {.shape = shape_of(8L * (190 + n % 3 + n % 2 * 191), 1, 1),
                                        .kind = n < 24 ? SCENE_FLAT : SCENE_NOISE,
                                        .options.quality = 1 + n};
        add_picture(batch, &picture);
    }
    assert_int_equal(check_and_destroy(batch), 0);
}

static void only_pictures_within_their_bounds_get_bytes(void **state) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    for (int n = 0; n < 9; n++) {
        struct picture picture = nth_coding(n / 3, 200, 120, n % 3 == 2 ? MAX_QUALITY : 80);
        picture.kind = SCENE_NOISE;
        picture.bound_is_set = n % 3 < 2;
        picture.slack = -(n % 3);
        add_picture(batch, &picture);
    }
    assert_int_equal(check_and_destroy(batch), 6);
}

/* So unlike that they cannot share a grid. */
static void longest_sides_in_one_batch(void **state) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    for (int n = 0; n < (device_is_slow() ? 4 : 10); n++) {
        const int64_t side = device_is_slow() ? 1 + n : 300 + n;
        const struct picture thin = nth_coding(n, n % 2 ? side : 65500, n % 2 ? 65500 : side, 75);
        add_picture(batch, &thin);
        for (int i = 0; i < (device_is_slow() ? 2 : 40); i++) {
            const struct picture dot = nth_coding(i, 1, 1, 75);
            add_picture(batch, &dot);
        }
    }
    assert_int_equal(check_and_destroy(batch), 0);
}

/* Its rows span more than 2^32 bytes, and its scan more than 2^32 bits. */
static void picture_past_four_gibibytes(void **state) {
    enum { PAINTED_ROWS = 101 };
    const struct picture picture = {shape_of(65500, 22000, 3), .options.quality = 80};
    const struct shape shape = picture.shape;
    size_t free_bytes, total_bytes;
    assert_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (device_is_slow() || free_bytes / 4 < (size_t)(shape.height * row_bytes(shape)))
        skip();
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    paint(&(struct image){shape_of(shape.width, PAINTED_ROWS, 3), image.view}, SCENE_NOISE, 1);
    for (int64_t y = PAINTED_ROWS; y < shape.height; y++)
        memcpy(view_row(&image.view, y), view_row(&image.view, y % PAINTED_ROWS),
               (size_t)row_bytes(shape));
    struct batch *batch = test_calloc(1, sizeof *batch);
    add_image(batch, &picture, &image);
    image_free(&image);
    assert_true(batch->expected.size > UINT32_MAX / 8);
    check_and_destroy(batch);
}

static void other_codings_are_left_to_the_host(void **state) {
    struct picture picture = nth_coding(3, 64, 64, 90);
    const struct encoding encoding = {picture.shape, &picture.metadata, &picture.options};
    struct encode_needs needs;
    picture.options.progressive = true;
    assert_false(jpeg_device_encoder.accepts(&encoding, &needs));
    picture.options.progressive = false;
    assert_true(jpeg_device_encoder.accepts(&encoding, &needs));
    picture.metadata.jpeg_coding.components[0].h_sampling = 4;
    assert_false(jpeg_device_encoder.accepts(&encoding, &needs));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_pictures_at_every_quality),
        cmocka_unit_test(every_kind_over_several_segments),
        cmocka_unit_test(largest_coefficients),
        cmocka_unit_test(scans_that_end_near_a_segment),
        cmocka_unit_test(only_pictures_within_their_bounds_get_bytes),
        cmocka_unit_test(longest_sides_in_one_batch),
        cmocka_unit_test(picture_past_four_gibibytes),
        cmocka_unit_test(other_codings_are_left_to_the_host),
    };
    return run_kernel_tests(tests);
}
