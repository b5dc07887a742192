/* The GPU's partial sums are the CPU's, bit for bit, floats included. */
#include "core/memory.h"
#include "ops/histogram/sums.h"
#include "tests/kernels/trial.h"

static bool plan_rows(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_sums(plan, SUMS_BY_ROW, error);
}

static bool plan_columns(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_sums(plan, SUMS_BY_COLUMN, error);
}

/* No user can name these steps, but they let the trials run the sums. */
static const struct step_kind sums_steps[] = {
    {.name = "row sums", .takes_float = true, .plan = plan_rows},
    {.name = "column sums", .takes_float = true, .plan = plan_columns}};

static void compare_sums(struct shape shape, enum pattern pattern, route *run) {
    cuimg_error error;
    struct chain *chain = chain_parse("copy", &error);
    assert_non_null(chain);
    for (size_t i = 0; i < COUNT_OF(sums_steps); i++) {
        chain->steps[0].kind = &sums_steps[i];
        chain->text = (char *)sums_steps[i].name;
        struct trial trial;
        assert_true(trial_begin(&trial, chain, shape, pattern, NULL));
        run(&trial);
        trial_end(&trial);
    }
    chain_free(chain);
}

static void every_layout(void **state) {
    for (int type = SAMPLE_U8; type <= SAMPLE_F32; type++) {
        for (int channels = 1; channels <= MAX_CHANNELS; channels++) {
            const struct layout layout = make_layout(channels, (enum sample_type)type);
            compare_sums((struct shape){1, 1, layout}, PATTERN_NOISE, run_whole);
            compare_sums((struct shape){21, 5 * STRIP_ROWS + 1, layout}, PATTERN_NOISE,
                         run_in_bands);
            compare_sums((struct shape){SEGMENT_PIXELS + 45, 5, layout}, PATTERN_NOISE, run_whole);
            compare_sums((struct shape){SEGMENT_PIXELS, 1, layout}, PATTERN_WHITE, run_whole);
            compare_sums((struct shape){3, STRIP_ROWS, layout}, PATTERN_WHITE, run_whole);
        }
    }
}

static void long_and_thin(void **state) {
    const int64_t length = device_is_slow() ? 2000 : 1000000;
    for (int type = SAMPLE_U8; type <= SAMPLE_F32; type++) {
        const struct layout layout = make_layout(1, (enum sample_type)type);
        compare_sums((struct shape){32, length, layout}, PATTERN_NOISE, run_whole);
        compare_sums((struct shape){length, 32, layout}, PATTERN_NOISE, run_whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_layout),
                                       cmocka_unit_test(long_and_thin)};
    return run_kernel_tests(tests);
}
