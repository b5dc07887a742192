#include "formats/tiff/gather.h"

#include <math.h>

#include "core/vectorise.h"
#include "formats/bytes.h"
#include "formats/samples.h"

/* Where some samples go: `step` is 1, or the number of planes. */
struct run {
    uint8_t *to;
    int64_t count;
    int step;
};

static float float_of_half(uint32_t half) {
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(1024 + fraction), exponent - 25);
    return half >> 15 ? -size : size;
}

static void convert_floats(struct run run, const uint8_t *from, int bits) {
    for (int64_t i = 0; i < run.count; i++)
        ((float *)run.to)[i * run.step] = bits == 64 ? (float)((const double *)from)[i]
                                                     : float_of_half(((const uint16_t *)from)[i]);
}

/* Reads up to three bytes past the samples, which a segment's margin allows. */
static void unpack_any_width(struct run run, const uint8_t *from, int bits) {
    for (int64_t i = 0, bit = 0; i < run.count; i++, bit += bits) {
        const uint32_t sample = load_big_endian(from + bit / 8, 4) << bit % 8 >> (32 - bits);
        if (bits > 8)
            ((uint16_t *)run.to)[i * run.step] = (uint16_t)sample;
        else
            run.to[i * run.step] = (uint8_t)sample;
    }
}

SPECIALISED void spread(struct run run, const uint8_t *from, int64_t from_step, int size) {
    for (int64_t i = 0; i < run.count; i++)
        memcpy(run.to + i * run.step * size, from + i * from_step * size, (size_t)size);
}

static void spread_samples(struct run run, const uint8_t *from, int64_t from_step, int size) {
    if (size == 1)
        spread(run, from, from_step, 1);
    else if (size == 2)
        spread(run, from, from_step, 2);
    else if (size == 4)
        spread(run, from, from_step, 4);
    else
        spread(run, from, from_step, 8);
}

static void fill(struct run run, float value, enum sample_type type) {
    const uint16_t count = type == SAMPLE_F32 ? 0 : (uint16_t)value;
    spread_samples(run, type == SAMPLE_F32 ? (const void *)&value : &count, 0, sample_bytes(type));
}

static void gather_samples(const struct tiff_storage *storage, struct run run, const uint8_t *from,
                           int size) {
    const int bits = storage->bits;
    if (bits == 8 * size && run.step == 1)
        memcpy(run.to, from, (size_t)(run.count * size));
    else if (bits == 8 * size)
        spread_samples(run, from, 1, size);
    else if (storage->is_float)
        convert_floats(run, from, bits);
    else if (8 % bits == 0 && run.step == 1)
        unpack_samples(run.to, from, run.count, bits);
    else
        unpack_any_width(run, from, bits);
}

/* A block holds the luma of its pixels row by row, and then their Cb and Cr. */
static void gather_blocks(const struct tiff_storage *storage, struct run run, const uint8_t *block,
                          int64_t y) {
    const int width = storage->block_width, lumas = width * storage->block_height;
    const int64_t row = y % storage->segment_height % storage->block_height;
    for (const uint8_t *end = run.to + run.count; run.to < end; block += lumas + 2) {
        for (int x = 0; x < width && run.to < end; x++) {
            *run.to++ = block[row * width + x];
            *run.to++ = block[lumas];
            *run.to++ = block[lumas + 1];
        }
    }
}

void gather_row(const struct slab *slab, int64_t y, float no_data, uint8_t *row) {
    const struct tiff_storage *storage = slab->storage;
    const enum sample_type type = gathered_type(storage);
    const int size = storage->keeps_float64 ? (int)sizeof(double) : sample_bytes(type);
    for (int64_t column = 0, x = 0; x < storage->width; column++, x += storage->segment_width) {
        const int64_t pixels = min64(storage->segment_width, storage->width - x);
        for (int plane = 0; plane < storage->planes; plane++) {
            const struct run run = {row + (x * storage->samples + plane) * size,
                                    pixels * (storage->samples / storage->planes), storage->planes};
            const uint8_t *line = slab_line(slab, y, column, plane);
            if (!line)
                fill(run, no_data, type);
            else if (is_subsampled(storage))
                gather_blocks(storage, run, line, y);
            else
                gather_samples(storage, run, line, size);
        }
    }
}
