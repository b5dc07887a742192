/* The colour description reaches srgb through an image in memory, and does not outlive it. */
#include <stdlib.h>

#include "cuimg.h"
#include "tests/unit/unit.h"

static void assert_same_pixels(const cuimg_image *a, const cuimg_image *b) {
    assert_int_equal(a->shape.height, b->shape.height);
    assert_memory_equal(a->pixels, b->pixels, cuimg_row_size(a->shape) * (size_t)a->shape.height);
}

static void a_loaded_image_is_converted_once(void **state) {
    cuimg_error error;
    cuimg_image image, expected;
    cuimg_filter *filter = cuimg_filter_parse("srgb", &error);
    assert_non_null(filter);
    assert_true(cuimg_load(NULL, "linear.png", NULL, &image, &error));
    assert_true(cuimg_load(NULL, "reference/srgb.png", NULL, &expected, &error));
    for (int round = 0; round < 2; round++) {
        assert_true(cuimg_filter_run(NULL, filter, &image, &image, &error));
        assert_same_pixels(&image, &expected);
    }
    void *file;
    size_t size;
    cuimg_file_info info;
    assert_true(cuimg_save_memory(NULL, &image, &(cuimg_save_options){.format = "png"}, &file,
                                  &size, &error));
    assert_true(cuimg_inspect_memory(NULL, file, size, NULL, false, &info, &error));
    assert_false(info.has_colour_chunks || info.has_profile);
    free(file);
    cuimg_image_free(&image);
    cuimg_image_free(&expected);
    cuimg_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_loaded_image_is_converted_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
