#include "run/auto_policy.h"
#include "tests/unit/unit.h"

enum { SIDE = 1024, THREADS = 16, FILES = 100000, IMAGE_BYTES = SIDE * SIDE };

/* On the eighth of many equal PNGs. */
static enum advice advice_with(uint64_t gpu_memory) {
    static uint8_t pixels[IMAGE_BYTES];
    cuimg_error error;
    const cuimg_image image = {.shape = {SIDE, SIDE, 1, CUIMG_U8, 0}, .pixels = pixels};
    void *file;
    size_t size;
    assert_true(cuimg_save_memory(NULL, &image, &(cuimg_save_options){.format = "png"}, &file,
                                  &size, &error));
    struct chain *chain = chain_parse("smooth", &error);
    const struct recipe recipe = {.chain = chain,
                                  .read = {.max_pixels = DEFAULT_MAX_PIXELS},
                                  .write = {.compression = FAST_COMPRESSION}};
    const struct converter converter = {&recipe, BACKEND_CPU, plan_cache_create(chain, &error),
                                        NULL};
    struct job job = {.input = {file, size}};
    struct conversion conversion;
    assert_true(conversion_open(&conversion, &converter, &job));

    struct auto_policy policy = auto_policy_begin(THREADS);
    struct forecast forecast;
    for (int seen = 1; seen <= 8; seen++)
        forecast = auto_policy_consider(&policy, &conversion, size, FILES - seen, gpu_memory);

    conversion_close(&conversion, &converter);
    plan_cache_destroy(converter.plans);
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
