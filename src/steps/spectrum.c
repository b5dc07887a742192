#include "kernels/ops/histogram/extremes.h"
#include "kernels/ops/point/tone.h"
#include "ops/histogram/survey.h"
#include "ops/point/depth.h"
#include "ops/point/pointwise.h"
#include "steps/step.h"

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

static bool plan_spectrum(const struct step *step, struct plan *plan, cuimg_error *error) {
    if (!plan_depth(plan, SAMPLE_F32, error))
        return false;
    const struct layout out = make_layout(plan->out.layout.channels, SAMPLE_U8);
    struct op *op = plan_pointwise(plan, &spectrum_op, out, NULL, 0, error);
    if (op)
        op->state_size = sizeof(struct extremes);
    return op != NULL;
}

const struct step_kind spectrum_step = {
    .name = "spectrum",
    .summary = "show coefficients as a picture",
    .definition =
        "With white as 1, each colour sample x becomes 255 log1p(255 |x|) / log1p(255 m), "
        "within 1, in an 8-bit image; m is the largest |x| of all colour samples. An "
        "image of zeros is black. Alpha is kept as depth=8 keeps it; since dct "
        "transforms alpha too, put flatten before dct to see every coefficient.",
    .takes_float = true,
    .examples = {"spectrum"},
    .plan = plan_spectrum,
};
