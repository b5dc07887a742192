/* Makes JPEGs for the tests of the GPU's decoder. The caller frees each buffer. */
#pragma once

#include "core/memory.h"

enum jpeg_scene { SCENE_NOISE, SCENE_CONTRAST, SCENE_GRAIN, SCENE_FLAT, SCENE_PATCHES, SCENES };

/* Factors of sampling, as a frame header spells them: 0x21 is two across and one down. */
struct jpeg_factors {
    int luma, chroma; /* the second is 0 for gray */
};

struct jpeg_recipe {
    int width, height;
    struct jpeg_factors factors;
    enum jpeg_scene scene;
    int quality; /* the lowest ones give 16-bit quantisers */
    int restart_interval;
    int bands; /* if not 0, the scans of AC that gray, or each of Cb and Cr, is cut into */
    bool optimise, progressive, random_scans, arithmetic, rgb;
    uint64_t seed;
};

/* Through libjpeg. */
struct buffer cook_jpeg(struct jpeg_recipe recipe);

/* A gray picture, written bit by bit. Every code has `code_bits`, and counts
 * through the symbols: 0 to 15 for DC, and 0 to 254 for AC. */
struct built_jpeg {
    int blocks_across, blocks_down, dc_quantiser, ac_quantiser, code_bits;
    struct buffer file;
    uint32_t bits, bit_count;
};

void start_built_jpeg(struct built_jpeg *jpeg);
/* A symbol, and as many bits of `value` as its low half says. */
void put_symbol(struct built_jpeg *jpeg, int symbol, int value);
struct buffer end_built_jpeg(struct built_jpeg *jpeg);

/* Replaces `removed` bytes at `offset`, in a copy. */
struct buffer spliced(const struct buffer *file, size_t offset, size_t removed, struct bytes added);
/* The offset of the marker's first or last occurrence. */
size_t find_marker(const struct buffer *file, int code, bool last);
