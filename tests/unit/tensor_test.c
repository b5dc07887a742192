/* Filters on tensors in host memory. */
#include "tests/unit/tensor_trial.h"

static void any_strides_give_what_a_dense_copy_does(void **state) {
    void *noise = make_noise();
    try_all_views(noise, noise, false, NULL);
    free(noise);
}

static void the_seed_decides_random_steps(void **state) {
    uint8_t ramp[200];
    for (int i = 0; i < 200; i++)
        ramp[i] = (uint8_t)i;
    const cuimg_tensor image = {ramp, CUIMG_ELEMENT_U8, 2, {10, 20}, {20, 1}, .owner = NULL};
    cuimg_filter *filter = cuimg_filter_parse("crop=random", NULL);
    uint8_t chosen[3];
    for (uint64_t i = 0; i < 3; i++) {
        cuimg_tensor result;
        assert_true(cuimg_filter_tensor(NULL, filter, &image,
                                        &(cuimg_tensor_options){.seed = i % 2}, &result, NULL));
        chosen[i] = *(uint8_t *)result.data;
        cuimg_tensor_free(&result);
    }
    assert_true(chosen[0] == chosen[2] && chosen[0] != chosen[1]);
    cuimg_filter_free(filter);
}

static void what_is_no_image_is_refused(void **state) {
    uint16_t data[8] = {0};
    const cuimg_tensor wrong[] = {
        {data, CUIMG_ELEMENT_U8, 1, {4}, .owner = NULL},
        {data, CUIMG_ELEMENT_U8, 4, {1, 1, 1, 1}, .owner = NULL},
        {data, CUIMG_ELEMENT_U8, 3, {1, 1, 5}, .owner = NULL},
        {data, CUIMG_ELEMENT_U8, 3, {1, 1, (INT64_C(1) << 32) + 1}, .owner = NULL},
        {data, CUIMG_ELEMENT_U8, 2, {0, 1}, .owner = NULL},
        {data, CUIMG_ELEMENT_F16, 2, {1, 1}, .owner = NULL},
        {NULL, CUIMG_ELEMENT_U8, 2, {1, 1}, .owner = NULL},
        {(char *)data + 1, CUIMG_ELEMENT_U16, 2, {1, 1}, .owner = NULL}};
    cuimg_filter *filter = cuimg_filter_parse("copy", NULL);
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cuimg_error error;
        assert_false(cuimg_filter_tensor(NULL, filter, &wrong[i], NULL, NULL, &error));
        assert_int_equal(error.status, CUIMG_ERROR_USAGE);
    }
    cuimg_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_give_what_a_dense_copy_does),
        cmocka_unit_test(the_seed_decides_random_steps),
        cmocka_unit_test(what_is_no_image_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
