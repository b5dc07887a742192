/* The resize kernels that only large or very thin images reach, which steps_test has none of. */
#include <string.h>

#include "core/memory.h"
#include "tests/kernels/trial.h"

static const struct resize_case {
    const char *steps, *operation;
    struct shape in;
} cases[] = {
    {"resize=27.5%", "tensor passes", {1201, 877, {3, SAMPLE_U8, 255}}},
    {"resize=301x170:fit=cover", "tensor passes", {1030, 1021, {1, SAMPLE_U8, 255}}},
    {"resize=5x3:filter=box", "tensor passes", {1024, 1024, {1, SAMPLE_U8, 255}}},
    {"resize=60x700:filter=bicubic", "tensor passes", {67, 15700, {1, SAMPLE_U8, 255}}},
    {"resize=1101x953:filter=bilinear", "short bands", {301, 199, {3, SAMPLE_U8, 255}}},
    {"resize=1101x953:filter=bicubic", "short bands", {733, 90, {2, SAMPLE_U8, 255}}},
    {"resize=1101x953", "short bands", {40, 31, {4, SAMPLE_U8, 255}}},
    {"resize=22%:filter=box", "short bands", {1101, 953, {4, SAMPLE_U8, 255}}},
    {"resize=1x77", "thin pass", {1, 350000, {2, SAMPLE_U16, 65535}}},
};

static bool has_operation(const struct plan *plan, const char *name) {
    for (int i = 0; i < plan->count; i++)
        if (strcmp(plan->ops[i].kind->name, name) == 0)
            return true;
    return false;
}

static void matches_the_cpu(void **state) {
    static route *const routes[] = {run_aligned, run_unaligned, run_in_bands};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct chain *chain = chain_parse(cases[i].steps, &(cuimg_error){0});
        struct trial trial = {0};
        assert_true(chain && trial_begin(&trial, chain, cases[i].in,
                                         i % 2 ? PATTERN_EXTREMES : PATTERN_NOISE, NULL));
        trial_require(&trial, has_operation(&trial.plan, cases[i].operation),
                      "another kernel was planned");
        for (size_t j = 0; j < COUNT_OF(routes); j++)
            if (!device_is_slow() || j == i % COUNT_OF(routes))
                routes[j](&trial);
        trial_end(&trial);
        chain_free(chain);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_cpu)};
    return device_is_present() ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
}
