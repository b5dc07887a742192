#include "kernels/tone.h"
#include "steps/pointwise.h"
#include "steps/step.h"

VECTORISED static void invert_run(const struct op *op, const void *context, uint8_t *restrict to,
                                  const uint8_t *restrict from, int64_t count) {
    const struct layout layout = op->in.layout;
    if (layout.type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U8, layout.white - load_sample(from, i, SAMPLE_U8));
    else
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U16, layout.white - load_sample(from, i, SAMPLE_U16));
}

static void invert_band(const struct op *op, const struct task *task, void *scratch) {
    map_colour_samples(invert_run, op, task);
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
