#include <string.h>

#include "tests/unit/unit.h"

#include "core/memory.h"
#include "plan/chain.h"

static void arguments_and_presets_are_filled_in(void **state) {
    cuimg_error error;
    struct chain *chain = chain_parse("gray, resize=10x20:fit=cover ,smooth", &error);
    assert_non_null(chain);
    assert_int_equal(chain->count, 3);
    const struct argument *args = chain->steps[1].args;
    assert_string_equal(chain->steps[1].kind->name, "resize");
    assert_string_equal(args[0].text, "10x20");
    assert_string_equal(args[1].text, "lanczos");
    assert_string_equal(args[2].text, "cover");
    assert_true(args[2].given && !args[1].given);
    chain_free(chain);
}

static void each_mistake_is_named(void **state) {
    static const char *const cases[][2] = {
        {"smoth", "did you mean 'smooth'"},
        {"grey", "did you mean 'gray'"},
        {"smooth:bordr=skip", "did you mean 'border'"},
        {"smooth:border=mirorr", "did you mean 'mirror'"},
        {"resize=9x9:fit=contain", "did you mean 'inside'"},
        {"resize=9x9:zzzz=1", "it takes filter|fit|enlarge"},
        {"smooth=mirror", "smooth:border="},
        {"smooth:border=skip:border=skip", "given twice"},
        {"tile=8x8,gray", "must be the last step"},
        {"gray=1", "takes no value"},
        {"resize", "needs a value"},
        {"gray,,smooth", "step 2 of the chain has no name"},
        {"", "has no name"},
        {"resize=50%,5", "write decimals with a point"},
        {"resize=a\\,b\\:c", "'a,b:c'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cuimg_error error;
        assert_null(chain_parse(cases[i][0], &error));
        assert_int_equal(error.status, CUIMG_ERROR_USAGE);
        if (!strstr(error.message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], error.message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(arguments_and_presets_are_filled_in),
                                       cmocka_unit_test(each_mistake_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
