/* The GPU's PNG encoder writes the same bytes as the CPU's. */
#include <string.h>

#include "formats/png/encoder.h"
#include "kernels/png/encode.h"
#include "tests/kernels/fixture.h"
#include "tests/unit/scenes.h"

enum { MAX_PICTURES = 400, UNTOUCHED = 0xa5 };

struct batch {
    int count;
    struct encode_image images[MAX_PICTURES];
    uint64_t expected_ends[MAX_PICTURES];
    struct memory_sink expected;
    size_t output_size;
};

static struct batch *batch_create(void) {
    struct batch *batch = test_calloc(1, sizeof *batch);
    batch->expected = memory_sink();
    return batch;
}

/* The rows lie end to end, so odd widths give every alignment, and nothing follows the last. */
static void add_image(struct batch *batch, const struct image *image, struct pool *pool) {
    cuimg_error error;
    const struct shape shape = image->shape;
    struct row_source rows = resident_rows(shape, image->view);
    assert_true(encode_png_pixels(&rows, false, &batch->expected.sink, pool, &error));
    assert_in_range(batch->count, 0, MAX_PICTURES - 1);
    void *pixels = device_upload(image->view.data, (size_t)(shape.height * row_bytes(shape)));
    batch->expected_ends[batch->count] = batch->expected.buffer.size;
    batch->images[batch->count++] =
        (struct encode_image){.pixels = whole_view(shape, pixels, row_bytes(shape)),
                              .layout = shape.layout,
                              .scratch = device_memory(png_encode_scratch_size(shape))};
    batch->output_size += png_encode_output_bound(shape);
}

static void add_scene(struct batch *batch, struct shape shape, enum scene scene) {
    cuimg_error error;
    struct image image;
    assert_true(image_create(&image, shape, &error));
    paint_scene(&image, scene, (uint64_t)batch->count);
    add_image(batch, &image, NULL);
    image_free(&image);
}

static void assert_output(const struct batch *batch, const uint8_t *output, const uint64_t *ends) {
    size_t at = 0;
    for (int i = 0; i < batch->count; i++) {
        const struct view *pixels = &batch->images[i].pixels;
        const size_t start = at;
        while (at < batch->expected_ends[i] && output[at] == batch->expected.buffer.data[at])
            at++;
        if (at != batch->expected_ends[i] || at != ends[i])
            fail_msg("image %d (%ldx%ld) differs at byte %zu", i, (long)pixels->width,
                     (long)pixels->height, at - start);
    }
    while (at < batch->output_size && output[at] == UNTOUCHED)
        at++;
    assert_int_equal(at, batch->output_size);
}

static void check_and_destroy(struct batch *batch) {
    uint64_t ends[MAX_PICTURES];
    const size_t count = (size_t)batch->count;
    uint8_t *output = memset(test_malloc(batch->output_size), UNTOUCHED, batch->output_size);
    struct encode_image *table = device_upload(batch->images, count * sizeof *table);
    const struct encode_batch work = {.count = batch->count,
                                      .images = batch->images,
                                      .device_images = table,
                                      .output = device_upload(output, batch->output_size),
                                      .output_ends = device_memory(count * sizeof *ends)};
    assert_launched(launch_png_encode(&work));
    device_download(output, work.output, batch->output_size);
    device_download(ends, work.output_ends, count * sizeof *ends);
    assert_output(batch, output, ends);

    for (size_t i = 0; i < count; i++) {
        device_free(batch->images[i].pixels.data);
        device_free(batch->images[i].scratch);
    }
    device_free(table);
    device_free(work.output);
    device_free(work.output_ends);
    test_free(output);
    buffer_free(&batch->expected.buffer);
    test_free(batch);
}

static void every_scene_over_several_chunks(void **state) {
    struct batch *batch = batch_create();
    for (int i = 0; i < SCENE_COUNT * (device_is_slow() ? 1 : 8); i++) {
        const struct layout layout = nth_png_layout(i);
        const int64_t width = (1000 + i) / pixel_bytes(layout);
        add_scene(batch, (struct shape){width, device_is_slow() ? 130 : 1000, layout},
                  (enum scene)(i % SCENE_COUNT));
    }
    check_and_destroy(batch);
}

static void small_pictures_of_every_layout(void **state) {
    struct batch *batch = batch_create();
    uint64_t seed = 1;
    for (int i = 0; i < (device_is_slow() ? 56 : MAX_PICTURES); i++) {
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
    struct batch *batch = batch_create();
    const struct layout gray = make_layout(1, SAMPLE_U8);
    add_scene(batch, (struct shape){FULL_ROW, 1, gray}, SCENE_NOISE);
    add_scene(batch, (struct shape){FULL_ROW, 1, gray}, SCENE_FLAT);
    add_scene(batch, (struct shape){FULL_ROW + 1, 1, gray}, SCENE_TEXT);
    add_scene(batch, (struct shape){8192 + 1, 3, gray}, SCENE_MEDLEY);
    check_and_destroy(batch);
}

/* So unlike that they cannot share a grid. */
static void extreme_shapes_in_one_batch(void **state) {
    struct batch *batch = batch_create();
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
    struct batch *batch = batch_create();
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
