#include "kernels/tone.h"
#include "steps/pointwise.h"
#include "steps/step.h"

SPECIALISED void invert_samples(enum sample_type type, struct layout layout, uint8_t *restrict to,
                                const uint8_t *restrict from, int64_t count) {
    const struct alpha_places alpha = alpha_places_of(layout.channels);
    uint16_t place = 0;
    for (int64_t i = 0; i < count; i++, place++) {
        const uint16_t x = (uint16_t)load_sample(from, i, type);
        store_sample(to, i, type, is_alpha(alpha, place) ? x : (uint16_t)(layout.white - x));
    }
}

VECTORISED static void invert_run(const struct op *op, const void *context, uint8_t *restrict to,
                                  const uint8_t *restrict from, int64_t count) {
    if (op->in.layout.type == SAMPLE_U8)
        invert_samples(SAMPLE_U8, op->in.layout, to, from, count);
    else
        invert_samples(SAMPLE_U16, op->in.layout, to, from, count);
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
