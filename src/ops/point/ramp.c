#include "ops/point/ramp.h"

#include "kernels/ops/histogram/extremes.h"
#include "kernels/ops/histogram/histogram.h"
#include "ops/histogram/survey.h"
#include "ops/point/pointwise.h"

static struct ramp ramp_of(const struct op *op, const struct task *task) {
    return *(const struct ramp *)(op->kind->survey ? task->state : op->params);
}

/* A ramp in 16-bit limbs, which vector units multiply several times as fast as wider ones. */
struct limbs {
    uint16_t low, high;
    uint16_t half_whole, odd_mask; /* the slope's whole part: its half, and whether it is odd */
    uint16_t upper, lower;         /* its fraction */
    uint16_t whole, coarse;        /* for bytes: the whole part, and the fraction rounded up */
};

static struct limbs limbs_of(struct ramp ramp) {
    return (struct limbs){.low = (uint16_t)ramp.low,
                          .high = (uint16_t)ramp.high,
                          .half_whole = (uint16_t)(ramp.slope_whole / 2),
                          .odd_mask = ramp.slope_whole % 2 ? UINT16_MAX : 0,
                          .upper = (uint16_t)(ramp.slope_fraction >> 16),
                          .lower = (uint16_t)ramp.slope_fraction,
                          .whole = (uint16_t)ramp.slope_whole,
                          .coarse = (uint16_t)ceil_div(ramp.slope_fraction, 1 << 16)};
}

SPECIALISED uint16_t high_product(uint16_t a, uint16_t b) {
    return (uint16_t)((uint32_t)a * b >> 16);
}

/* The same value as apply_ramp. From 8 bits to 8, one limb of each part is enough. */
SPECIALISED uint16_t apply_limbs(uint16_t x, bool bytes, struct limbs ramp) {
    const uint16_t capped = x < ramp.high ? x : ramp.high;
    const uint16_t above = (uint16_t)((capped > ramp.low ? capped : ramp.low) - ramp.low);
    if (bytes)
        return (uint16_t)(above * ramp.whole + high_product(above, ramp.coarse) + 1) >> 1;
    const uint16_t spill = high_product(above, ramp.lower);
    const bool carry = (uint16_t)((uint32_t)above * ramp.upper + spill) < spill;
    const uint16_t from_fraction = (uint16_t)(high_product(above, ramp.upper) + carry);
    const uint16_t from_odd = above & ramp.odd_mask;
    return (uint16_t)(above * ramp.half_whole + (uint16_t)((from_odd + from_fraction + 1) >> 1));
}

SPECIALISED void ramp_samples(enum sample_type in, enum sample_type out, struct limbs ramp,
                              uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    const bool bytes = in == SAMPLE_U8 && out == SAMPLE_U8;
    for (int64_t i = 0; i < count; i++)
        store_sample(to, i, out, apply_limbs((uint16_t)load_sample(from, i, in), bytes, ramp));
}

/* Maps every sample, and then picks alpha back by its place, which vectorises without shuffles. */
SPECIALISED void ramp_colours(enum sample_type type, int channels, struct limbs ramp,
                              uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    if (!has_alpha(channels)) {
        ramp_samples(type, type, ramp, to, from, count);
        return;
    }
    const uint16_t alpha = (uint16_t)(channels - 1);
    uint16_t place = 0;
    for (int64_t i = 0; i < count; i++, place++) {
        const uint16_t x = (uint16_t)load_sample(from, i, type);
        const uint16_t mapped = apply_limbs(x, type == SAMPLE_U8, ramp);
        store_sample(to, i, type, (place & alpha) == alpha ? x : mapped);
    }
}

VECTORISED static void ramp_run(const struct op *op, const void *context, uint8_t *restrict to,
                                const uint8_t *restrict from, int64_t count) {
    const struct limbs ramp = *(const struct limbs *)context;
    const enum sample_type in = op->in.layout.type, out = op->out.layout.type;
    if (in == SAMPLE_U8 && out == SAMPLE_U8)
        ramp_colours(SAMPLE_U8, op->in.layout.channels, ramp, to, from, count);
    else if (in == SAMPLE_U8)
        ramp_samples(SAMPLE_U8, SAMPLE_U16, ramp, to, from, count);
    else if (out == SAMPLE_U8)
        ramp_samples(SAMPLE_U16, SAMPLE_U8, ramp, to, from, count);
    else
        ramp_colours(SAMPLE_U16, op->in.layout.channels, ramp, to, from, count);
}

/* A threshold's ramp needs no product. */
VECTORISED static void threshold_run(const struct op *op, const void *context, uint8_t *restrict to,
                                     const uint8_t *restrict from, int64_t count) {
    const uint32_t level = *(const uint32_t *)context;
    if (op->in.layout.type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i] > (uint8_t)level ? UINT8_MAX : 0;
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = ((const uint16_t *)from)[i] > (uint16_t)level ? UINT8_MAX : 0;
}

static void ramp_band(const struct op *op, const struct task *task, void *scratch) {
    const struct limbs ramp = limbs_of(ramp_of(op, task));
    map_band(ramp_run, op, task, &ramp);
}

static void threshold_band(const struct op *op, const struct task *task, void *scratch) {
    const uint32_t level = op->kind->survey ? ramp_of(op, task).low : *(const uint32_t *)op->params;
    map_band(threshold_run, op, task, &level);
}

#define SURVEYED(op_name, op_cpu, op_survey)                                                       \
    {                                                                                              \
        .name = (op_name), .input_rows = all_input_rows, .cpu = (op_cpu),                          \
        .gpu = ON_GPU(launch_surveyed_ramp), .survey = (op_survey)                                 \
    }

static const struct op_kind rescale_op = {
    .name = "rescale", .cpu = ramp_band, .gpu = ON_GPU(launch_fixed_ramp)};
static const struct op_kind threshold_op = {
    .name = "threshold", .cpu = threshold_band, .gpu = ON_GPU(launch_threshold)};
static const struct op_kind extremes_op = SURVEYED("normalize", ramp_band, &extremes_survey);
static const struct op_kind percentile_op = SURVEYED("normalize", ramp_band, &percentile_survey);
static const struct op_kind otsu_op = SURVEYED("otsu", threshold_band, &otsu_survey);

bool plan_rescaling_ramp(struct plan *plan, struct layout out, cuimg_error *error) {
    const struct ramp ramp = make_ramp(0, plan->out.layout.white, out.white);
    return plan_pointwise(plan, &rescale_op, out, &ramp, sizeof ramp, error);
}

bool plan_stretching_ramp(struct plan *plan, uint32_t low, uint32_t high, cuimg_error *error) {
    const struct ramp ramp = make_ramp(low, high, plan->out.layout.white);
    return plan_pointwise(plan, &rescale_op, plan->out.layout, &ramp, sizeof ramp, error);
}

bool plan_fixed_threshold(struct plan *plan, uint32_t level, cuimg_error *error) {
    return plan_pointwise(plan, &threshold_op, make_layout(1, SAMPLE_U8), &level, sizeof level,
                          error);
}

bool plan_normalising_ramp(struct plan *plan, uint32_t billionths, cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    struct op *op = plan_pointwise(plan, billionths ? &percentile_op : &extremes_op, layout,
                                   &billionths, sizeof billionths, error);
    if (op)
        op->state_size = billionths ? histogram_state_size(layout.type) : sizeof(struct extremes);
    return op != NULL;
}

bool plan_otsu_threshold(struct plan *plan, cuimg_error *error) {
    struct op *op = plan_pointwise(plan, &otsu_op, make_layout(1, SAMPLE_U8), NULL, 0, error);
    if (op)
        op->state_size = histogram_state_size(op->in.layout.type);
    return op != NULL;
}
