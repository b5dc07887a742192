/* The GPU's JPEG encoder writes the same files as libjpeg-turbo. */
#include <string.h>

#include "formats/jpeg/device_encoder.h"
#include "formats/jpeg/jpeg.h"
#include "kernels/jpeg/jpeg.h"
#include "tests/kernels/encode_judge.h"
#include "tests/unit/scenes.h"

/* Besides the scenes: blocks that each drive one coefficient as far as it goes, and faint blocks
 * of one frequency, which leave long runs of zeros. */
enum { STRONG_WAVES = SCENE_COUNT, FAINT_WAVES, KIND_COUNT };

struct picture {
    struct shape shape;
    int kind;
    struct write_options options;
    struct metadata metadata;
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

static struct judged_batch *batch_create(void) {
    return judged_batch_create(&jpeg_format, &jpeg_device_encoder);
}

static void add_image(struct judged_batch *batch, const struct picture *picture,
                      const struct image *image) {
    judged_batch_add(batch, image, &picture->metadata, &picture->options, NULL);
}

static void add_picture(struct judged_batch *batch, const struct picture *picture) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, picture->shape, &error));
    paint(&image, picture->kind, (uint64_t)batch->count);
    add_image(batch, picture, &image);
    image_free(&image);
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
    for (int n = 0; n < (device_is_slow() ? 2000 : 20000);) {
        struct judged_batch *batch = batch_create();
        for (; batch->count < MAX_JUDGED_IMAGES; n++) {
            const int64_t width = 1 + random_next(&seed) % (2U << random_next(&seed) % 7);
            const int64_t height = 1 + random_next(&seed) % (4U << random_next(&seed) % 5);
            const struct picture picture = nth_coding(n, width, height, 1 + n / 5 % MAX_QUALITY);
            add_picture(batch, &picture);
        }
        assert_in_range(judge_and_destroy(batch), 0, MAX_JUDGED_IMAGES / 20);
    }
}

static void every_kind_over_several_segments(void **state) {
    struct judged_batch *batch = batch_create();
    const int side = device_is_slow() ? 150 : 1500;
    for (int n = 0; n < 5 * KIND_COUNT; n++) {
        const struct picture picture = nth_coding(n, side + n, side + n % 17, 90 - n / 2);
        add_picture(batch, &picture);
    }
    assert_int_equal(judge_and_destroy(batch), 0);
}

/* The flat half leaves room for the other, whose values take the longest codes. */
static void largest_coefficients(void **state) {
    struct judged_batch *batch = batch_create();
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
    assert_int_equal(judge_and_destroy(batch), 0);
}

/* A segment has 191 gray blocks. A flat one takes 6 bits, so the last may complete no byte. */
static void scans_that_end_near_a_segment(void **state) {
    struct judged_batch *batch = batch_create();
    for (int n = 0; n < 36; n++) {
        const struct picture picture = {.shape = shape_of(8L * (190 + n % 3 + n % 2 * 191), 1, 1),
                                        .kind = n < 24 ? SCENE_FLAT : SCENE_NOISE,
                                        .options.quality = 1 + n};
        add_picture(batch, &picture);
    }
    assert_int_equal(judge_and_destroy(batch), 0);
}

/* Of each three, one just fits, one is a byte over, and one is far over. */
static void only_pictures_within_their_bounds_get_bytes(void **state) {
    struct judged_batch *batch = batch_create();
    for (int n = 0; n < 9; n++) {
        struct picture picture = nth_coding(n / 3, 200, 120, n % 3 == 2 ? MAX_QUALITY : 80);
        picture.kind = SCENE_NOISE;
        add_picture(batch, &picture);
        if (n % 3 < 2)
            batch->images[n].output_bound = batch->expected[n].size - (size_t)(n % 3);
    }
    assert_int_equal(judge_and_destroy(batch), 6);
}

/* So unlike that they cannot share a grid. */
static void longest_sides_in_one_batch(void **state) {
    struct judged_batch *batch = batch_create();
    for (int n = 0; n < (device_is_slow() ? 4 : 10); n++) {
        const int64_t side = device_is_slow() ? 1 + n : 300 + n;
        const struct picture thin = nth_coding(n, n % 2 ? side : 65500, n % 2 ? 65500 : side, 75);
        add_picture(batch, &thin);
        for (int i = 0; i < (device_is_slow() ? 2 : 40); i++) {
            const struct picture dot = nth_coding(i, 1, 1, 75);
            add_picture(batch, &dot);
        }
    }
    assert_int_equal(judge_and_destroy(batch), 0);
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
    struct judged_batch *batch = batch_create();
    add_image(batch, &picture, &image);
    image_free(&image);
    assert_true(batch->expected[0].size > UINT32_MAX / 8);
    judge_and_destroy(batch);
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
