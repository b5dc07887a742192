#include "cuimg.h"
#include "run/auto_policy.h"
#include "tests/unit/one_job.h"

enum { SIDE = 1024, THREADS = 16, FILES = 100000, IMAGE_BYTES = SIDE * SIDE };

/* On the eighth of many equal PNGs. */
static enum advice advice_with(uint64_t gpu_memory) {
#ifndef CUIMG_CUDA
    skip(); /* The formats have no device codecs, whose costs the advice rests on. */
#endif
    static uint8_t pixels[IMAGE_BYTES];
    cuimg_error error;
    const cuimg_image image = {.shape = {SIDE, SIDE, 1, CUIMG_U8, 0}, .pixels = pixels};
    void *file;
    size_t size;
    assert_true(cuimg_save_memory(NULL, &image, &(cuimg_save_options){.format = "png"}, &file,
                                  &size, &error));
    struct chain *chain = chain_parse("median=5,median=5", &error);
    const struct recipe recipe = recipe_of(chain);
    struct one_job one;
    assert_true(open_one_job(&one, &recipe, (struct bytes){file, size}, BACKEND_CPU));

    struct auto_policy policy = auto_policy_begin(THREADS);
    struct forecast forecast;
    for (int seen = 1; seen <= 8; seen++)
        forecast = auto_policy_consider(&policy, &one.job, size, FILES - seen, gpu_memory);

    close_one_job(&one);
    plan_cache_destroy(recipe.plans);
    chain_free(chain);
    free(file);
    return forecast.advice;
}

static void a_long_batch_starts_the_gpu_and_then_uses_it(void **state) {
    assert_int_equal(advice_with(0), ADVICE_START_GPU);
    assert_int_equal(advice_with(UINT64_C(1000) * IMAGE_BYTES), ADVICE_USE_GPU);
}

static void a_gpu_with_room_for_few_files_is_left_alone(void **state) {
    assert_int_equal(advice_with(UINT64_C(10) * IMAGE_BYTES), ADVICE_CPU);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_batch_starts_the_gpu_and_then_uses_it),
        cmocka_unit_test(a_gpu_with_room_for_few_files_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
