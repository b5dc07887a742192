/* The public API on host memory, through its header alone. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuimg.h"
#include "tests/unit/unit.h"

enum { WIDTH = 301, HEIGHT = 203, PITCH = 3 * WIDTH + 7, CANARY = 0xa5, THREADS = 4 };

static uint8_t noise[HEIGHT][PITCH];
static const cuimg_image picture = {{WIDTH, HEIGHT, 3, CUIMG_U8, 0}, noise, PITCH, NULL};
static char folder[] = "/tmp/cuimg-api-XXXXXX";
static cuimg_error error;

#define assert_done(call) assert_string_equal((call) ? "" : error.message, "")
#define assert_refused(call, expected, words)                                                      \
    (assert_false(call), assert_int_equal(error.status, expected),                                 \
     assert_non_null(strstr(error.message, words)))

static cuimg_filter *parse(const char *steps) {
    cuimg_filter *filter = cuimg_filter_parse(steps, &error);
    assert_done(filter);
    return filter;
}

static cuimg_image apply(const char *steps, const cuimg_image *image) {
    cuimg_filter *filter = parse(steps);
    cuimg_image result;
    assert_done(cuimg_filter_run(NULL, filter, image, &result, &error));
    cuimg_filter_free(filter);
    return result;
}

static bool same_pixels(const cuimg_image *a, const cuimg_image *b) {
    cuimg_difference difference;
    return cuimg_compare(NULL, a, b, &difference, NULL, NULL) && difference.differing_pixels == 0;
}

static void assert_file_holds(const char *path, const cuimg_image *expected) {
    cuimg_image image;
    assert_done(cuimg_load(NULL, path, NULL, &image, &error));
    assert_true(same_pixels(&image, expected));
    cuimg_image_free(&image);
}

static void filters_into_pitched_pixels(void **state) {
    static uint8_t gray[HEIGHT][WIDTH + 5];
    memset(gray, CANARY, sizeof gray);
    cuimg_filter *filter = parse("gray");
    cuimg_image result = {.pixels = gray, .pitch = sizeof gray[0]};
    assert_done(cuimg_filter_shape(NULL, filter, picture.shape, &result.shape, &error));
    assert_done(cuimg_filter_into(NULL, filter, &picture, &result, &error));
    for (size_t y = 0; y < HEIGHT; y++) {
        for (size_t x = 0; x < WIDTH; x++) {
            const uint8_t *rgb = &noise[y][3 * x];
            assert_int_equal(gray[y][x],
                             (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16);
        }
        for (size_t x = WIDTH; x < sizeof gray[0]; x++)
            assert_int_equal(gray[y][x], CANARY);
    }
    cuimg_image_free(&result);
    assert_null(result.pixels);
    cuimg_filter_free(filter);
}

static void a_result_may_lie_beside_its_input_but_not_on_it(void **state) {
    uint8_t halves[2][4] = {{1, 2}, {3, 4}};
    const cuimg_image left = {{2, 2, 1, CUIMG_U8, 0}, halves, sizeof halves[0], NULL};
    cuimg_image right = left;
    cuimg_filter *filter = parse("copy");
    for (size_t shift = 0; shift < 2; shift++) {
        right.pixels = &halves[0][shift];
        assert_refused(cuimg_filter_into(NULL, filter, &left, &right, &error), CUIMG_ERROR_USAGE,
                       "overlaps");
        assert_false(cuimg_filter_into(NULL, filter, &right, &left, NULL));
    }
    right.pixels = &halves[0][2];
    assert_done(cuimg_filter_into(NULL, filter, &left, &right, &error));
    assert_memory_equal(halves, "\1\2\1\2\3\4\3\4", sizeof halves);
    right.shape.height = 1;
    assert_refused(cuimg_filter_into(NULL, filter, &left, &right, &error), CUIMG_ERROR_USAGE,
                   "2x2 gray 8-bit against 2x1 gray 8-bit");
    cuimg_filter_free(filter);
}

static void wrong_images_are_refused(void **state) {
    uint16_t samples[8] = {0};
    const struct {
        cuimg_image image;
        const char *words;
    } cases[] = {
        {{{0, 1, 1, CUIMG_U8, 0}, samples, 0, NULL}, "no pixels"},
        {{{1, 1, 5, CUIMG_U8, 0}, samples, 0, NULL}, "channels"},
        {{{1, 1, 1, (cuimg_sample)3, 0}, samples, 0, NULL}, "cuimg_sample"},
        {{{1, 1, 1, CUIMG_U8, 256}, samples, 0, NULL}, "maxval"},
        {{{1, 1, 2, CUIMG_U16, 4095}, samples, 0, NULL}, "maxval"},
        {{{1, 1, 1, CUIMG_U8, 0}, NULL, 0, NULL}, "NULL"},
        {{{2, 2, 1, CUIMG_U16, 0}, samples, 2, NULL}, "pitch"},
        {{{2, 2, 1, CUIMG_U16, 0}, samples, (size_t)-4, NULL}, "pitch of -4"},
        {{{2, 2, 1, CUIMG_U16, 0}, samples, 5, NULL}, "multiples of 2"},
    };
    cuimg_filter *filter = parse("copy");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cuimg_image result = picture;
        assert_refused(cuimg_filter_run(NULL, filter, &cases[i].image, &result, &error),
                       CUIMG_ERROR_USAGE, cases[i].words);
        assert_ptr_equal(result.pixels, picture.pixels);
    }
    cuimg_filter_free(filter);
    assert_refused(cuimg_filter_parse("smoth", &error), CUIMG_ERROR_USAGE, "'smooth'");
    assert_null(cuimg_filter_parse("smoth", NULL));
}

static void saving_replaces_nothing_unasked(void **state) {
    cuimg_image gray = apply("gray", &picture);
    assert_done(cuimg_save(NULL, &picture, "kept.png", NULL, &error));
    assert_refused(cuimg_save(NULL, &gray, "kept.png", NULL, &error), CUIMG_ERROR_IO, "kept.png: ");
    assert_file_holds("kept.png", &picture);
    const cuimg_save_options as_pgm = {.format = "pgm", .overwrite = true};
    assert_refused(cuimg_save(NULL, &picture, "kept.png", &as_pgm, &error), CUIMG_ERROR_UNSUPPORTED,
                   "gray");
    assert_file_holds("kept.png", &picture);
    assert_done(cuimg_save(NULL, &gray, "kept.png", &as_pgm, &error));
    assert_file_holds("kept.png", &gray);
    assert_refused(cuimg_save(NULL, &gray, "new.gif", NULL, &error), CUIMG_ERROR_USAGE, "png");
    assert_done(cuimg_save(NULL, &gray, "-", &as_pgm, &error));
    assert_int_equal(unlink("-") | unlink("kept.png"), 0);
    cuimg_image_free(&gray);
}

static void a_file_can_be_filtered_onto_itself(void **state) {
    cuimg_filter *filter = parse("gray,smooth");
    cuimg_image expected = apply("gray,smooth", &picture);
    assert_done(cuimg_save(NULL, &picture, "own.png", NULL, &error));
    assert_refused(cuimg_filter_file(NULL, filter, "own.png", NULL, "no/out.png", NULL, &error),
                   CUIMG_ERROR_IO, "no/out.png: ");
    assert_refused(cuimg_filter_file(NULL, filter, "none.png", NULL, "out.png", NULL, &error),
                   CUIMG_ERROR_IO, "none.png: ");
    assert_false(cuimg_filter_file(NULL, filter, "own.png", NULL, "own.png", NULL, NULL));
    assert_done(cuimg_filter_file(NULL, filter, "own.png", NULL, "own.png",
                                  &(cuimg_save_options){.overwrite = true}, &error));
    assert_file_holds("own.png", &expected);
    cuimg_file_info info;
    assert_done(cuimg_inspect(NULL, "own.png", NULL, true, &info, &error));
    assert_int_equal(info.shape.width, WIDTH);
    assert_int_equal(unlink("own.png"), 0);
    assert_refused(cuimg_inspect(NULL, "own.png", NULL, false, &info, &error), CUIMG_ERROR_IO,
                   "own.png: ");
    cuimg_image_free(&expected);
    cuimg_filter_free(filter);
}

static void a_cut_file_has_a_header_but_no_picture(void **state) {
    void *data;
    size_t size;
    assert_done(cuimg_save_memory(NULL, &picture, &(cuimg_save_options){.format = "jpg"}, &data,
                                  &size, &error));
    cuimg_file_info info;
    cuimg_image image = {0};
    assert_done(cuimg_inspect_memory(NULL, data, size, NULL, true, &info, &error));
    assert_int_equal(info.shape.width, WIDTH);
    assert_refused(cuimg_inspect_memory(NULL, data, size / 2, NULL, true, &info, &error),
                   CUIMG_ERROR_CORRUPT, "");
    assert_refused(cuimg_load_memory(NULL, data, size / 2, NULL, &image, &error),
                   CUIMG_ERROR_CORRUPT, "");
    assert_null(image.pixels);
    cuimg_context *strict = cuimg_context_create(&(cuimg_context_options){.max_pixels = 9}, NULL);
    assert_refused(cuimg_load_memory(strict, data, size, NULL, &image, &error), CUIMG_ERROR_LIMIT,
                   "301x203");
    cuimg_context_free(strict);
    free(data);
}

/* What a reader finds in the PNG of an image. */
static cuimg_file_info round_trip(cuimg_image *image, bool strip, cuimg_image *loaded) {
    void *data;
    size_t size;
    cuimg_file_info info;
    assert_done(cuimg_save_memory(NULL, image, &(cuimg_save_options){"png", .strip = strip}, &data,
                                  &size, &error));
    assert_done(cuimg_inspect_memory(NULL, data, size, NULL, true, &info, &error));
    assert_done(!loaded || cuimg_load_memory(NULL, data, size, NULL, loaded, &error));
    free(data);
    return info;
}

static void a_maxval_is_widened_for_png(void **state) {
    static const char file[] = "P2 3 1 1000 0 200 1000\n";
    cuimg_image image, widened;
    assert_done(cuimg_load_memory(NULL, file, sizeof file - 1, NULL, &image, &error));
    assert_int_equal(image.shape.maxval, 1000);
    assert_memory_equal(image.pixels, ((uint16_t[]){0, 200, 1000}), cuimg_row_size(image.shape));
    assert_int_equal(round_trip(&image, false, &widened).shape.maxval, 0);
    assert_memory_equal(widened.pixels, ((uint16_t[]){0, 13107, 65535}), 3 * sizeof(uint16_t));
    cuimg_image_free(&image);
    cuimg_image_free(&widened);
}

static void a_threshold_is_one_bit_until_it_is_drawn_on(void **state) {
    cuimg_image image = apply("threshold=50%", &picture);
    assert_int_equal(round_trip(&image, false, NULL).stored_bits, 1);
    ((uint8_t *)image.pixels)[WIDTH * HEIGHT - 1] = 7;
    assert_int_equal(round_trip(&image, false, NULL).stored_bits, 8);
    cuimg_image_free(&image);
}

static void resolution_follows_several_filters(void **state) {
    enum { JFIF_UNIT = 13 };
    uint8_t *data;
    size_t size;
    assert_done(cuimg_save_memory(NULL, &picture, &(cuimg_save_options){.format = "jpg"},
                                  (void **)&data, &size, &error));
    assert_memory_equal(data + 6, "JFIF", 4);
    memcpy(data + JFIF_UNIT, (uint8_t[]){1, 0, 100, 0, 200}, 5);
    cuimg_image image;
    assert_done(cuimg_load_memory(NULL, data, size, NULL, &image, &error));
    for (const char *const *steps = (const char *[]){"resize=903x203", "rotate=90", NULL}; *steps;
         steps++) {
        cuimg_filter *filter = parse(*steps);
        assert_done(cuimg_filter_run(NULL, filter, &image, &image, &error));
        cuimg_filter_free(filter);
    }
    assert_true(round_trip(&image, true, NULL).dpi_x == 0);
    const cuimg_file_info info = round_trip(&image, false, NULL);
    assert_float_equal(info.dpi_x, 200, 0.1);
    assert_float_equal(info.dpi_y, 300, 0.1);
    cuimg_image_free(&image);
    free(data);
}

static void a_tga_in_memory_is_known_by_its_name(void **state) {
    void *data;
    size_t size;
    assert_done(cuimg_save_memory(NULL, &picture, &(cuimg_save_options){.format = "tga"}, &data,
                                  &size, &error));
    cuimg_filter *filter = parse("copy");
    cuimg_image image;
    assert_done(cuimg_filter_load_memory(
        NULL, filter, data, size, &(cuimg_load_options){.name = "a.tga"}, 0, &image, &error));
    assert_true(same_pixels(&image, &picture));
    cuimg_image_free(&image);
    cuimg_filter_free(filter);
    free(data);
}

static void a_runners_labels_stay_labels(void **state) {
    assert_done(cuimg_save(NULL, &picture, "mask.png", NULL, &error));
    cuimg_filter *copy = parse("copy"), *smooth = parse("smooth");
    cuimg_runner *runner = cuimg_runner_create(
        copy, &(cuimg_runner_options){.device = CUIMG_DEVICE_CPU, .load.labels = true}, &error);
    assert_done(cuimg_runner_submit(
        runner, &(cuimg_item){.input = "mask.png", .target = CUIMG_TO_IMAGE}, &error));
    cuimg_result *result = cuimg_runner_collect(runner, -1);
    cuimg_image mixed;
    assert_refused(cuimg_filter_run(NULL, smooth, &result->image, &mixed, &error),
                   CUIMG_ERROR_USAGE, "labels");
    cuimg_result_free(result);
    cuimg_runner_free(runner);
    cuimg_filter_free(copy);
    cuimg_filter_free(smooth);
    assert_int_equal(unlink("mask.png"), 0);
}

static void calls_without_a_seed_draw_as_seed_0_does(void **state) {
    assert_done(cuimg_save(NULL, &picture, "in.ppm", NULL, &error));
    cuimg_filter *filter = parse("crop=random");
    cuimg_image run = apply("crop=random", &picture), loaded;
    assert_done(cuimg_filter_load(NULL, filter, "in.ppm", NULL, 0, &loaded, &error));
    assert_true(same_pixels(&run, &loaded));
    cuimg_image_free(&loaded);

    cuimg_runner *runner =
        cuimg_runner_create(filter, &(cuimg_runner_options){.device = CUIMG_DEVICE_CPU}, &error);
    cuimg_batch *batch = cuimg_batch_plan(
        runner,
        &(cuimg_batch_options){
            .inputs = (const char *[]){"in.ppm"}, .input_count = 1, .output = "batch.ppm"},
        &error);
    assert_done(batch && cuimg_batch_run(batch, NULL, NULL, &error));
    assert_done(cuimg_filter_file(NULL, filter, "./in.ppm", NULL, "file.ppm", NULL, &error));
    assert_done(cuimg_load(NULL, "batch.ppm", NULL, &loaded, &error));
    assert_file_holds("file.ppm", &loaded);
    cuimg_batch_free(batch);
    cuimg_runner_free(runner);
    cuimg_image_free(&loaded);
    cuimg_image_free(&run);
    cuimg_filter_free(filter);
    assert_int_equal(unlink("in.ppm") | unlink("batch.ppm") | unlink("file.ppm"), 0);
}

static void a_nan_is_a_difference(void **state) {
    float samples[2][2] = {{0, 1}, {-0.0F, NAN}};
    const cuimg_image a = {{2, 1, 1, CUIMG_F32, 0}, samples[0], 0, NULL};
    const cuimg_image b = {a.shape, samples[1], 0, NULL};
    cuimg_difference difference;
    assert_done(cuimg_compare(NULL, &a, &b, &difference, NULL, &error));
    assert_int_equal(difference.differing_pixels, 1);
    assert_true(isinf(difference.max_diff) && difference.worst_x == 1);
}

struct shared_work {
    cuimg_context *context;
    const cuimg_filter *filter;
    cuimg_image inputs[12], expected[12]; /* more shapes than a filter remembers */
};

static void *filter_every_input(void *argument) {
    const struct shared_work *work = argument;
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof work->inputs / sizeof *work->inputs; i++) {
        cuimg_image image = {0}, loaded = {0};
        void *data = NULL;
        size_t size;
        ok = cuimg_filter_run(work->context, work->filter, &work->inputs[i], &image, NULL) &&
             cuimg_save_memory(work->context, &image, &(cuimg_save_options){.format = "png"}, &data,
                               &size, NULL) &&
             cuimg_load_memory(work->context, data, size, NULL, &loaded, NULL) &&
             same_pixels(&loaded, &work->expected[i]);
        cuimg_image_free(&image);
        cuimg_image_free(&loaded);
        free(data);
    }
    return ok ? argument : NULL;
}

static void threads_share_a_context_and_a_filter(void **state) {
    static const char STEPS[] = "smooth,resize=70%";
    cuimg_filter *filter = parse(STEPS);
    struct shared_work work = {
        .context = cuimg_context_create(&(cuimg_context_options){.threads = THREADS}, NULL),
        .filter = filter};
    const size_t count = sizeof work.inputs / sizeof *work.inputs;
    for (size_t i = 0; i < count; i++) {
        work.inputs[i] = picture;
        work.inputs[i].shape.width -= (int64_t)i;
        work.expected[i] = apply(STEPS, &work.inputs[i]);
    }
    pthread_t threads[THREADS];
    void *results[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, filter_every_input, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &results[i]);
    for (int i = 0; i < THREADS; i++)
        assert_non_null(results[i]);
    for (size_t i = 0; i < count; i++)
        cuimg_image_free(&work.expected[i]);
    cuimg_context_free(work.context);
    cuimg_filter_free(filter);
}

static int set_up(void) {
    uint32_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i / PITCH][i % PITCH] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
    return !mkdtemp(folder) || chdir(folder);
}

/* Fails if a test left a file behind. */
static int tear_down(void) {
    return rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_into_pitched_pixels),
        cmocka_unit_test(a_result_may_lie_beside_its_input_but_not_on_it),
        cmocka_unit_test(wrong_images_are_refused),
        cmocka_unit_test(saving_replaces_nothing_unasked),
        cmocka_unit_test(a_file_can_be_filtered_onto_itself),
        cmocka_unit_test(a_cut_file_has_a_header_but_no_picture),
        cmocka_unit_test(a_maxval_is_widened_for_png),
        cmocka_unit_test(a_threshold_is_one_bit_until_it_is_drawn_on),
        cmocka_unit_test(resolution_follows_several_filters),
        cmocka_unit_test(a_tga_in_memory_is_known_by_its_name),
        cmocka_unit_test(a_runners_labels_stay_labels),
        cmocka_unit_test(calls_without_a_seed_draw_as_seed_0_does),
        cmocka_unit_test(a_nan_is_a_difference),
        cmocka_unit_test(threads_share_a_context_and_a_filter),
    };
    if (set_up() != 0)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures || tear_down() ? EXIT_FAILURE : EXIT_SUCCESS;
}
