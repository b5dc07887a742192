/* Pictures that send the PNG encoder down each of its paths. */
#pragma once

#include "core/image.h"

enum scene {
    SCENE_NOISE,  /* is stored */
    SCENE_FLAT,   /* is all runs */
    SCENE_PHOTO,  /* has small residuals and short runs, and is not hashed */
    SCENE_TEXT,   /* has glyphs that recur on a flat ground */
    SCENE_TILES,  /* has repeats but no runs */
    SCENE_SPIKES, /* has ever rarer values, so that codewords reach their limit */
    SCENE_DITHER, /* has black rows, and elsewhere two values, and so long keys */
    SCENE_STRIPS, /* repeats only after 32 rows */
    SCENE_MEDLEY, /* has each of the others in turn */
    SCENE_COUNT
};

static inline uint32_t scramble(int64_t a, int64_t b, uint64_t seed) {
    uint64_t mixed = seed;
    for (int i = 0; i < 3; i++) {
        mixed = (mixed + (uint64_t)(i == 0 ? a : b)) * UINT64_C(0x9e3779b97f4a7c15);
        mixed ^= mixed >> 29;
    }
    return (uint32_t)(mixed >> 32);
}

static inline uint8_t glyph_byte(int64_t x, int64_t y, uint64_t seed) {
    const uint32_t glyph = scramble(x / 24, y / 12, seed) % 32;
    const bool is_blank = glyph >= 12 || x % 24 >= 19 || y % 12 >= 9;
    return is_blank ? 250 : (uint8_t)scramble(glyph, y % 12 * 24 + x % 24, seed);
}

/* Byte x of row y. */
static inline uint8_t scene_byte(enum scene scene, int64_t x, int64_t y, uint64_t seed) {
    const uint32_t random = scramble(x, y, seed);
    switch (scene == SCENE_MEDLEY ? (enum scene)((x / 5000 + y / 23) % SCENE_MEDLEY) : scene) {
    case SCENE_FLAT:
        return (uint8_t)seed;
    case SCENE_PHOTO:
        return (uint8_t)(y + x / 40 + (x % 256 < 230 ? random % 4 : 0));
    case SCENE_TEXT:
        return glyph_byte(x, y, seed);
    case SCENE_TILES:
        return (uint8_t)scramble(x % 504, y % 5, seed);
    case SCENE_SPIKES:
        return (uint8_t)(__builtin_ctz(random | 1U << 31) * 7);
    case SCENE_DITHER:
        return y % 64 >= 4 && scramble(x % 8, y % 4, seed) % 1024 < (x + y) % 1024 ? 255 : 0;
    case SCENE_STRIPS:
        return (uint8_t)scramble(x, y % 32, seed);
    default:
        return (uint8_t)random;
    }
}

static inline void paint_scene(const struct image *image, enum scene scene, uint64_t seed) {
    for (int64_t y = 0; y < image->shape.height; y++)
        for (int64_t x = 0; x < row_bytes(image->shape); x++)
            view_row(&image->view, y)[x] = scene_byte(scene, x, y, seed);
}

/* The eight layouts that PNG has, in turn. */
static inline struct layout nth_png_layout(int n) {
    return make_layout(n % MAX_CHANNELS + 1, n / MAX_CHANNELS % 2 ? SAMPLE_U16 : SAMPLE_U8);
}
