#include "kernels/ops/point/tone.h"
#include "ops/point/pointwise.h"
#include "steps/step.h"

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

static bool plan_invert(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_add(plan, &invert_op, plan->out, error);
}

const struct step_kind invert_step = {
    .name = "invert",
    .summary = "make a negative",
    .definition = "Each colour sample x becomes white - x. Alpha is kept.",
    .examples = {"invert"},
    .plan = plan_invert,
};
