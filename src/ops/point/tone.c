#include "ops/point/tone.h"

#include "kernels/ops/histogram/extremes.h"
#include "ops/histogram/survey.h"
#include "ops/point/depth.h"
#include "ops/point/pixel_map.h"
#include "ops/point/pointwise.h"

/* An image with alpha has the full range, so its colours' bits are simply flipped. */
SPECIALISED void flip_colour_bits(struct layout layout, uint8_t *restrict to,
                                  const uint8_t *restrict from, int64_t size) {
    enum { MASK_BYTES = 32 };
    const int pixel = pixel_bytes(layout), colour = pixel - sample_bytes(layout.type);
    uint8_t mask[MASK_BYTES];
    for (int i = 0; i < MASK_BYTES; i++)
        mask[i] = (i & (pixel - 1)) < colour ? UINT8_MAX : 0;
    for (; size >= MASK_BYTES; size -= MASK_BYTES, to += MASK_BYTES, from += MASK_BYTES)
        for (int i = 0; i < MASK_BYTES; i++)
            to[i] = from[i] ^ mask[i];
    for (int i = 0; i < size; i++)
        to[i] = from[i] ^ mask[i];
}

VECTORISED static void invert_run(const struct op *op, const void *context, uint8_t *restrict to,
                                  const uint8_t *restrict from, int64_t count) {
    const struct layout layout = op->in.layout;
    if (has_alpha(layout.channels))
        flip_colour_bits(layout, to, from, count * sample_bytes(layout.type));
    else if (layout.type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U8, layout.white - load_sample(from, i, SAMPLE_U8));
    else
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U16, layout.white - load_sample(from, i, SAMPLE_U16));
}

static void invert_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(invert_run, op, task, NULL);
}

static const struct op_kind invert_op = {
    .name = "invert", .cpu = invert_band, .gpu = ON_GPU(launch_invert)};

bool plan_invert(struct plan *plan, cuimg_error *error) {
    if (plan->out.layout.type == SAMPLE_F32)
        return plan_pixel_map(plan, MAP_invert, plan->out.layout.channels, NULL, error);
    return plan_add(plan, &invert_op, plan->out, error);
}

VECTORISED_FMA static void spectrum_run(const struct op *op, const void *context,
                                        uint8_t *restrict to, const uint8_t *restrict from,
                                        int64_t count) {
    const float gain = ((const struct extremes *)context)->spectrum_gain;
    const float *samples = (const float *)from;
    const int channels = op->in.layout.channels;
    for (int64_t i = 0; i < count; i++)
        to[i] = (uint8_t)spectrum_sample(samples[i], gain);
    if (has_alpha(channels))
        for (int64_t i = channels - 1; i < count; i += channels)
            to[i] = (uint8_t)float_to_sample(samples[i], SAMPLE_U8);
}

static void spectrum_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(spectrum_run, op, task, task->state);
}

static const struct op_kind spectrum_op = {.name = "spectrum",
                                           .input_rows = all_input_rows,
                                           .cpu = spectrum_band,
                                           .gpu = ON_GPU(launch_spectrum),
                                           .survey = &extremes_survey};

bool plan_spectrum(struct plan *plan, cuimg_error *error) {
    if (!plan_depth(plan, SAMPLE_F32, error))
        return false;
    const struct layout out = make_layout(plan->out.layout.channels, SAMPLE_U8);
    struct op *op = plan_pointwise(plan, &spectrum_op, out, NULL, 0, error);
    if (op)
        op->state_size = sizeof(struct extremes);
    return op != NULL;
}
