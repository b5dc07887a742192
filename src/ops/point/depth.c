#include "ops/point/depth.h"

#include "kernels/ops/point/depth.h"
#include "ops/point/pointwise.h"
#include "ops/point/ramp.h"

VECTORISED static void to_float_run(const struct op *op, const void *context, uint8_t *restrict to,
                                    const uint8_t *restrict from, int64_t count) {
    const struct layout in = op->in.layout;
    if (in.type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = sample_to_float(load_sample(from, i, SAMPLE_U8), in.white);
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = sample_to_float(load_sample(from, i, SAMPLE_U16), in.white);
}

VECTORISED_FMA static void from_float_run(const struct op *op, const void *context,
                                          uint8_t *restrict to, const uint8_t *restrict from,
                                          int64_t count) {
    if (op->out.layout.type == SAMPLE_U8)
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U8, float_to_sample(((const float *)from)[i], SAMPLE_U8));
    else
        for (int64_t i = 0; i < count; i++)
            store_sample(to, i, SAMPLE_U16, float_to_sample(((const float *)from)[i], SAMPLE_U16));
}

static void convert_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(op->out.layout.type == SAMPLE_F32 ? to_float_run : from_float_run, op, task, NULL);
}

static const struct op_kind to_float_op = {
    .name = "to float", .cpu = convert_band, .gpu = ON_GPU(launch_to_float)};
static const struct op_kind from_float_op = {
    .name = "from float", .cpu = convert_band, .gpu = ON_GPU(launch_from_float)};

bool plan_depth(struct plan *plan, enum sample_type type, cuimg_error *error) {
    const struct layout in = plan->out.layout, out = make_layout(in.channels, type);
    plan->counts_white = out.white;
    if (same_layout(in, out))
        return true;
    if (in.type != SAMPLE_F32 && type != SAMPLE_F32)
        return plan_rescaling_ramp(plan, out, error);
    return plan_pointwise(plan, type == SAMPLE_F32 ? &to_float_op : &from_float_op, out, NULL, 0,
                          error);
}

bool plan_counts(struct plan *plan, cuimg_error *error) {
    if (plan->out.layout.type != SAMPLE_F32)
        return true;
    if (plan->stretched)
        return plan_depth(plan, SAMPLE_U16, error);
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "is defined on counts, and float samples have no fixed range; put normalize or "
                "levels=LOW..HIGH just before it");
}
