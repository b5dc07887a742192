#include "ops/point/flatten.h"

#include "ops/geometry/shuffle.h"
#include "ops/point/pixel_map.h"
#include "ops/point/pointwise.h"

SPECIALISED void flatten_pixels(enum sample_type type, int in, int out, struct background under,
                                uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    for (int64_t x = 0; x < count; x++) {
        const uint32_t alpha = load_sample(from, x * in + in - 1, type);
#pragma GCC unroll RGB_CHANNELS
        for (int c = 0; c < out; c++) {
            const uint32_t colour = load_sample(from, x * in + c % colour_channels(in), type);
            store_sample(to, x * out + c, type,
                         has_alpha(in) ? composite(colour, alpha, under.rgb[c], type) : colour);
        }
    }
}

SPECIALISED void repeat_gray(enum sample_type type, struct background under, uint8_t *restrict to,
                             const uint8_t *restrict from, int64_t count) {
    const int size = sample_bytes(type);
    for (; count >= VECTOR_BYTES / size; count -= VECTOR_BYTES / size, from += VECTOR_BYTES) {
        const vector gray = load_vector(from);
#pragma GCC unroll RGB_CHANNELS
        for (int part = 0; part < RGB_CHANNELS; part++, to += VECTOR_BYTES) {
            vector order = {0};
#pragma GCC unroll VECTOR_BYTES
            for (int i = 0; i < VECTOR_BYTES; i++)
                order[i] =
                    (uint8_t)((part * VECTOR_BYTES + i) / (RGB_CHANNELS * size) * size + i % size);
            store_vector(to, shuffle(gray, gray, order));
        }
    }
    flatten_pixels(type, 1, RGB_CHANNELS, under, to, from, count);
}

SPECIALISED void flatten_samples(enum sample_type type, const struct op *op, uint8_t *restrict to,
                                 const uint8_t *restrict from, int64_t count) {
    const struct background under = *(const struct background *)op->params;
    if (op->out.layout.channels == 1)
        flatten_pixels(type, 2, 1, under, to, from, count);
    else if (op->in.layout.channels == 1)
        repeat_gray(type, under, to, from, count);
    else if (op->in.layout.channels == 2)
        flatten_pixels(type, 2, RGB_CHANNELS, under, to, from, count);
    else
        flatten_pixels(type, 4, RGB_CHANNELS, under, to, from, count);
}

VECTORISED static void flatten_run(const struct op *op, const void *context, uint8_t *restrict to,
                                   const uint8_t *restrict from, int64_t count) {
    if (op->in.layout.type == SAMPLE_U8)
        flatten_samples(SAMPLE_U8, op, to, from, count);
    else
        flatten_samples(SAMPLE_U16, op, to, from, count);
}

static void flatten_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(flatten_run, op, task, NULL);
}

static const struct op_kind flatten_op = {
    .name = "flatten", .cpu = flatten_band, .gpu = ON_GPU(launch_flatten)};

bool plan_flatten(struct plan *plan, const uint8_t rgb[RGB_CHANNELS], bool as_rgb,
                  cuimg_error *error) {
    struct layout out = plan->out.layout;
    out.channels = as_rgb ? RGB_CHANNELS : colour_channels(out.channels);
    if (out.channels == plan->out.layout.channels)
        return true;
    if (out.type == SAMPLE_F32) {
        const float white = UINT8_MAX, values[] = {(float)rgb[0] / white, (float)rgb[1] / white,
                                                   (float)rgb[2] / white};
        return plan_pixel_map(plan, MAP_flatten, out.channels, values, error);
    }
    struct background under;
    for (int c = 0; c < RGB_CHANNELS; c++)
        under.rgb[c] = rgb[c] * (full_white(out.type) / UINT8_MAX);
    return plan_pointwise(plan, &flatten_op, out, &under, sizeof under, error);
}

bool plan_flatten_on_white(struct plan *plan, bool as_rgb, cuimg_error *error) {
    static const uint8_t white[RGB_CHANNELS] = {UINT8_MAX, UINT8_MAX, UINT8_MAX};
    return plan_flatten(plan, white, as_rgb, error);
}
