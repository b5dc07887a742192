/* The sizes that overflow a grid's side or a 32-bit offset. They need a real GPU.
 * Usage: giants_test [STEP or CHAIN]... [I/N] */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/kernels/examples.h"

/* These also run on an image of more than 2 GiB, which is too slow for every step. */
static const char *const chains[] = {"gray,smooth,resize=50%", "normalize,rotate=90", NULL};

static struct pool *pool;

/* False if the chain refuses the shape. */
static bool try_shape(const struct chain *chain, int64_t width, int64_t height, int channels,
                      route *first, route *second) {
    struct trial trial;
    const struct shape shape = {width, height, make_layout(channels, SAMPLE_U8)};
    if (!trial_begin(&trial, chain, shape, PATTERN_NOISE, pool))
        return false;
    first(&trial);
    if (second)
        second(&trial);
    trial_end(&trial);
    return true;
}

static void matches_the_cpu(const struct chain *chain) {
    int compared = try_shape(chain, 32, 1000000, 1, run_aligned, NULL);
    compared += try_shape(chain, 2, 2100000, 3, run_unaligned, run_in_bands);
    compared += try_shape(chain, 2100000, 2, 3, run_unaligned, run_whole);
    compared += try_shape(chain, 304, 140, 3, run_far_apart, NULL);
    for (int i = 0; chains[i]; i++)
        if (strcmp(chain->text, chains[i]) == 0)
            assert_true(try_shape(chain, 27001, 26600, 3, run_aligned, NULL));
    if (compared == 0)
        skip();
}

int main(int argc, char **argv) {
    if (device_is_slow()) {
        puts("skipped: these sizes need a real GPU at full speed");
        return EXIT_SKIPPED;
    }
    pool = pool_create((int)sysconf(_SC_NPROCESSORS_ONLN), &(cuimg_error){0});
    const int status = run_examples(argc, argv, matches_the_cpu, 1, chains);
    pool_destroy(pool);
    return status;
}
