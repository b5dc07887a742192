/* Every example of every step gives the CPU's bytes on the GPU.
 * Usage: steps_test [STEP or CHAIN]... [I/N] */
#include "core/memory.h"
#include "tests/kernels/examples.h"

static const struct layout layouts[] = {
    {1, SAMPLE_U8, 255},    {2, SAMPLE_U8, 255},    {3, SAMPLE_U8, 255},    {4, SAMPLE_U8, 255},
    {1, SAMPLE_U16, 65535}, {2, SAMPLE_U16, 65535}, {3, SAMPLE_U16, 65535}, {4, SAMPLE_U16, 65535},
    {1, SAMPLE_F32, 1},     {2, SAMPLE_F32, 1},     {3, SAMPLE_F32, 1},     {4, SAMPLE_F32, 1},
    {1, SAMPLE_U8, 15},     {3, SAMPLE_U8, 100},    {1, SAMPLE_U16, 4095},  {3, SAMPLE_U16, 1000},
};

/* A slow device runs a size in one layout out of `rarity`. Those are odd, to reach every layout
 * and route in turn. */
static const struct size {
    int64_t width, height;
    unsigned rarity;
} sizes[] = {
    {1, 1, 1},    {2, 3, 3},      {7, 1, 3},      {1, 37, 3},   {5, 6, 3},
    {33, 19, 1},  {64, 32, 3},    {131, 67, 3},   {515, 11, 3}, {3, 531, 5},
    {4111, 3, 5}, {304, 140, 15}, {1037, 301, 0},
};

static route *const routes[] = {run_whole, run_in_bands, run_aligned, run_unaligned};

static const enum pattern patterns[] = {PATTERN_NOISE,   PATTERN_EXTREMES, PATTERN_NOISE,
                                        PATTERN_PATCHES, PATTERN_NOISE,    PATTERN_EXTREMES,
                                        PATTERN_WHITE};

static bool is_affordable(struct size size, unsigned turn) {
    return !device_is_slow() || (size.rarity > 0 && turn % size.rarity == 0);
}

/* Routes and patterns take turns, since all of their combinations would take too long. */
static bool try_size(const struct chain *chain, struct size size, struct layout layout,
                     unsigned turn) {
    struct trial trial;
    const struct shape shape = {size.width, size.height, layout};
    if (!is_affordable(size, turn) ||
        !trial_begin(&trial, chain, shape, patterns[turn % COUNT_OF(patterns)], NULL))
        return false;
    routes[(turn + turn / COUNT_OF(routes)) % COUNT_OF(routes)](&trial);
    trial_end(&trial);
    return true;
}

static void matches_the_cpu(const struct chain *chain) {
    const unsigned start = first_turn(chain);
    unsigned compared = 0;
    for (unsigned i = 0; i < COUNT_OF(layouts); i++)
        for (unsigned j = 0; j < COUNT_OF(sizes); j++)
            compared += try_size(chain, sizes[j], layouts[i], start + i + j);
    assert_true(compared > 0);
}

int main(int argc, char **argv) {
    return run_examples(argc, argv, matches_the_cpu, MAX_EXAMPLES, mixed_chains);
}
