#include "steps/ramp.h"

#include "kernels/shared/extremes.h"
#include "kernels/shared/histogram.h"
#include "kernels/tone.h"
#include "steps/pointwise.h"
#include "steps/survey.h"

SPECIALISED void ramp_samples(struct ramp ramp, enum sample_type in, enum sample_type out,
                              uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    if (ramp.high == ramp.low + 1) {
        /* A threshold needs no product, so its vectors can stay as narrow as its samples. */
        const uint32_t level = ramp.low & full_white(in), white = apply_ramp(ramp.high, in, ramp);
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, out, load_sample(from, i, in) > level ? white : 0);
    } else {
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, out, apply_ramp(load_sample(from, i, in), in, ramp));
    }
}

VECTORISED static void ramp_run(const struct op *op, const void *context, uint8_t *restrict to,
                                const uint8_t *restrict from, int64_t count) {
    const struct ramp ramp = *(const struct ramp *)context;
    const enum sample_type in = op->in.layout.type, out = op->out.layout.type;
    if (in == SAMPLE_U8 && out == SAMPLE_U8)
        ramp_samples(ramp, SAMPLE_U8, SAMPLE_U8, to, from, count);
    else if (in == SAMPLE_U8)
        ramp_samples(ramp, SAMPLE_U8, SAMPLE_U16, to, from, count);
    else if (out == SAMPLE_U8)
        ramp_samples(ramp, SAMPLE_U16, SAMPLE_U8, to, from, count);
    else
        ramp_samples(ramp, SAMPLE_U16, SAMPLE_U16, to, from, count);
}

static void fixed_ramp_band(const struct op *op, const struct task *task, void *scratch) {
    map_all(ramp_run, op, task);
}

static void surveyed_ramp_band(const struct op *op, const struct task *task, void *scratch) {
    map_colour_samples(ramp_run, op, task);
}

#define SURVEYED_RAMP(op_name, op_survey)                                                          \
    {                                                                                              \
        .name = (op_name), .input_rows = all_input_rows, .cpu = surveyed_ramp_band,                \
        .gpu = ON_GPU(launch_surveyed_ramp), .survey = (op_survey)                                 \
    }

static const struct op_kind fixed_op = {
    .name = "ramp", .cpu = fixed_ramp_band, .gpu = ON_GPU(launch_fixed_ramp)};
static const struct op_kind extremes_op = SURVEYED_RAMP("normalize", &extremes_survey);
static const struct op_kind percentile_op = SURVEYED_RAMP("normalize", &percentile_survey);
static const struct op_kind otsu_op = SURVEYED_RAMP("otsu", &otsu_survey);

bool plan_fixed_ramp(struct plan *plan, struct ramp ramp, enum sample_type type,
                     cuimg_error *error) {
    const struct layout out = make_layout(plan->out.layout.channels, type);
    return plan_pointwise(plan, &fixed_op, out, &ramp, sizeof ramp, error);
}

bool plan_normalising_ramp(struct plan *plan, uint32_t billionths, cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    struct op *op = plan_pointwise(plan, billionths ? &percentile_op : &extremes_op, layout,
                                   &billionths, sizeof billionths, error);
    if (op)
        op->state_size = billionths ? histogram_state_size(layout.type) : sizeof(struct extremes);
    return op != NULL;
}

bool plan_otsu_ramp(struct plan *plan, cuimg_error *error) {
    struct op *op = plan_pointwise(plan, &otsu_op, make_layout(1, SAMPLE_U8), NULL, 0, error);
    if (op)
        op->state_size = histogram_state_size(op->in.layout.type);
    return op != NULL;
}
