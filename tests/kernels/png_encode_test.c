/* The GPU's PNG encoder writes the same bytes as the CPU's. */
#include <string.h>

#include "formats/png/device_codec.h"
#include "formats/png/png.h"
#include "tests/kernels/encode_judge.h"
#include "tests/unit/scenes.h"

static struct judged_batch *batch_create(void) {
    return judged_batch_create(&png_format, &png_device_encoder);
}

static void add_image(struct judged_batch *batch, const struct image *image, struct pool *pool) {
    judged_batch_add(batch, image, &(struct metadata){0},
                     &(struct write_options){.compression = FAST_COMPRESSION}, pool);
}

static void add_scene(struct judged_batch *batch, struct shape shape, enum scene scene) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    paint_scene(&image, scene, (uint64_t)batch->count);
    add_image(batch, &image, NULL);
    image_free(&image);
}

static void check_and_destroy(struct judged_batch *batch) {
    assert_int_equal(judge_and_destroy(batch), 0);
}

static void every_scene_over_several_chunks(void **state) {
    struct judged_batch *batch = batch_create();
    for (int i = 0; i < SCENE_COUNT * (device_is_slow() ? 1 : 8); i++) {
        const struct layout layout = nth_png_layout(i);
        const int64_t width = (1000 + i) / pixel_bytes(layout);
        add_scene(batch, (struct shape){width, device_is_slow() ? 130 : 1000, layout},
                  (enum scene)(i % SCENE_COUNT));
    }
    check_and_destroy(batch);
}

static void small_pictures_of_every_layout(void **state) {
    struct judged_batch *batch = batch_create();
    uint64_t seed = 1;
    for (int i = 0; i < (device_is_slow() ? 56 : MAX_JUDGED_IMAGES); i++) {
        const int64_t width = 1 + random_next(&seed) % (1U << i % 9);
        const int64_t height = 1 + random_next(&seed) % (1U << i % 5);
        add_scene(batch, (struct shape){width, height, nth_png_layout(i)},
                  (enum scene)(i % SCENE_COUNT));
    }
    check_and_destroy(batch);
}

/* A row of this many gray pixels, with its filter type, fills a chunk exactly. */
static void streams_that_end_near_a_boundary(void **state) {
    enum { FULL_ROW = 256 * 258 - 1 };
    struct judged_batch *batch = batch_create();
    const struct layout gray = make_layout(1, SAMPLE_U8);
    add_scene(batch, (struct shape){FULL_ROW, 1, gray}, SCENE_NOISE);
    add_scene(batch, (struct shape){FULL_ROW, 1, gray}, SCENE_FLAT);
    add_scene(batch, (struct shape){FULL_ROW + 1, 1, gray}, SCENE_TEXT);
    add_scene(batch, (struct shape){8192 + 1, 3, gray}, SCENE_MEDLEY);
    check_and_destroy(batch);
}

/* So unlike that they cannot share a grid. */
static void extreme_shapes_in_one_batch(void **state) {
    struct judged_batch *batch = batch_create();
    const int64_t side = device_is_slow() ? 6000 : 2100000;
    for (int i = 0; i < 100; i++)
        add_scene(batch, (struct shape){1, 1, nth_png_layout(i)}, SCENE_NOISE);
    add_scene(batch, (struct shape){2, side, nth_png_layout(0)}, SCENE_MEDLEY);
    add_scene(batch, (struct shape){side, 2, nth_png_layout(6)}, SCENE_MEDLEY);
    add_scene(batch, (struct shape){3, 3, nth_png_layout(2)}, SCENE_FLAT);
    check_and_destroy(batch);
}

static void picture_past_four_gibibytes(void **state) {
    enum { PAINTED_ROWS = 1001, THREADS = 8 };
    const struct shape shape = {16001, 34000, make_layout(4, SAMPLE_U16)};
    size_t free_bytes, total_bytes;
    assert_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (device_is_slow() || free_bytes / 4 < (size_t)(shape.height * row_bytes(shape)))
        skip();
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    const struct image top = {{shape.width, PAINTED_ROWS, shape.layout}, image.view};
    paint_scene(&top, SCENE_MEDLEY, 1);
    for (int64_t y = PAINTED_ROWS; y < shape.height; y++)
        memcpy(view_row(&image.view, y), view_row(&image.view, y % PAINTED_ROWS),
               (size_t)row_bytes(shape));
    struct pool *pool = pool_create(THREADS, &error);
    struct judged_batch *batch = batch_create();
    add_image(batch, &image, pool);
    pool_destroy(pool);
    image_free(&image);
    check_and_destroy(batch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scene_over_several_chunks),
        cmocka_unit_test(small_pictures_of_every_layout),
        cmocka_unit_test(streams_that_end_near_a_boundary),
        cmocka_unit_test(extreme_shapes_in_one_batch),
        cmocka_unit_test(picture_past_four_gibibytes),
    };
    return run_kernel_tests(tests);
}
