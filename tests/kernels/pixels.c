#include "tests/kernels/pixels.h"

#include "core/memory.h"
#include "tests/kernels/fixture.h"

enum { PATCH_WIDTH = 11, PATCH_HEIGHT = 6, PATCH_LEVELS = 7, SAMPLES_A_SHARE = 1 << 20 };

struct filling {
    const struct image *image;
    enum pattern pattern;
    uint64_t seed;
    int64_t rows_each;
};

const char *pattern_name(enum pattern pattern) {
    static const char *const names[] = {"noise", "extremes", "patches", "white"};
    return names[pattern];
}

/* A brightness, from 0 for black to UINT32_MAX for white. */
static uint32_t level_at(const struct filling *filling, int64_t i, int64_t y, uint64_t *seed) {
    switch (filling->pattern) {
    case PATTERN_NOISE:
        return random_next(seed);
    case PATTERN_EXTREMES:
        return random_next(seed) >> 31 ? UINT32_MAX : 0;
    case PATTERN_PATCHES: {
        const int channels = filling->image->shape.layout.channels;
        const int64_t patch = i / channels / PATCH_WIDTH * 3 + y / PATCH_HEIGHT + i % channels;
        return UINT32_MAX / 4 + UINT32_MAX / 16 * (uint32_t)(patch % PATCH_LEVELS);
    }
    default:
        return UINT32_MAX;
    }
}

/* Floats may lie outside the range from black to white. */
static float float_sample(enum pattern pattern, uint32_t level, uint64_t *seed) {
    static const float oddities[] = {0, 1, 0, 1, -0.0F, 1e-40F, 1e6F, -1e6F};
    const float fraction = (float)level / (float)UINT32_MAX;
    if (pattern == PATTERN_EXTREMES)
        return oddities[(random_next(seed) >> 16) % COUNT_OF(oddities)];
    return pattern == PATTERN_NOISE ? 1.5F * fraction - 0.25F : fraction;
}

static void fill_row(const struct filling *filling, int64_t y, uint64_t *seed) {
    const struct shape shape = filling->image->shape;
    void *row = view_row(&filling->image->view, y);
    for (int64_t i = 0; i < shape.width * shape.layout.channels; i++) {
        const uint32_t level = level_at(filling, i, y, seed);
        const uint64_t count = (uint64_t)level * (shape.layout.white + 1) >> 32;
        if (shape.layout.type == SAMPLE_U8)
            ((uint8_t *)row)[i] = (uint8_t)count;
        else if (shape.layout.type == SAMPLE_U16)
            ((uint16_t *)row)[i] = (uint16_t)count;
        else
            ((float *)row)[i] = float_sample(filling->pattern, level, seed);
    }
}

static void fill_share(void *context, int64_t index, int slot) {
    const struct filling *filling = context;
    uint64_t seed = filling->seed + ((uint64_t)index << 20);
    const int64_t end = min64((index + 1) * filling->rows_each, filling->image->shape.height);
    for (int64_t y = index * filling->rows_each; y < end; y++)
        fill_row(filling, y, &seed);
}

void fill_pixels(const struct image *image, enum pattern pattern, uint64_t seed,
                 struct pool *pool) {
    struct filling filling = {image, pattern, seed, ceil_div(SAMPLES_A_SHARE, image->shape.width)};
    pool_for(pool, ceil_div(image->shape.height, filling.rows_each), fill_share, &filling);
}
