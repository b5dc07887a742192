#include "tests/kernels/examples.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TESTS = 1024 };

const char *const mixed_chains[] = {"gray,smooth,resize=50%", "median=3,normalize=1,flip=v,edges",
                                    "blur=1,rotate=90,dct=8,spectrum",
                                    "rgb,rotate=37:filter=bicubic:color=20c0f0", NULL};

static chain_test *chosen_test;
static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

unsigned first_turn(const struct chain *chain) {
    unsigned sum = 0;
    for (const char *letter = chain->text; *letter; letter++)
        sum += (unsigned char)*letter;
    return sum;
}

static void parse_and_test(void **text) {
    cuimg_error error;
    struct chain *chain = chain_parse(*text, &error);
    if (!chain)
        fail_msg("%s", error.message);
    chosen_test(chain);
    chain_free(chain);
}

static void add_chain(const char *text) {
    if (strncmp(text, "tile=", strlen("tile=")) == 0) /* it is cut on the host, and has no kernel */
        return;
    assert_true(test_count < MAX_TESTS);
    tests[test_count++] = (struct CMUnitTest){
        .name = text, .test_func = parse_and_test, .initial_state = (void *)text};
}

static void add_step(const struct step_kind *kind, int examples_each) {
    if (!kind->examples[0])
        fail_msg("the step %s has no example", kind->name);
    for (int i = 0; i < examples_each && kind->examples[i]; i++)
        add_chain(kind->examples[i]);
}

static void keep_share(size_t first, size_t stride) {
    size_t kept = 0;
    for (size_t i = first; i < test_count; i += stride)
        tests[kept++] = tests[i];
    test_count = kept;
}

int run_examples(int argc, char **argv, chain_test *test, int examples_each,
                 const char *const *chains) {
    size_t first = 0, stride = 1;
    for (int i = 1; i < argc; i++) {
        char *rest;
        const size_t number = strtoul(argv[i], &rest, 10);
        const struct step_kind *kind = find_step_kind(argv[i], &(cuimg_error){0});
        if (kind) {
            add_step(kind, examples_each);
        } else if (*rest == '/') {
            first = number;
            stride = strtoul(rest + 1, NULL, 10);
            assert_true(first < stride);
        } else {
            add_chain(argv[i]);
        }
    }
    if (test_count == 0) {
        for (int i = 0; step_kinds[i]; i++)
            add_step(step_kinds[i], examples_each);
        for (int i = 0; chains[i]; i++)
            add_chain(chains[i]);
    }
    assert_true(test_count > 0);
    keep_share(first, stride);
    chosen_test = test;
    return device_is_present() ? _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL)
                               : EXIT_SKIPPED;
}
