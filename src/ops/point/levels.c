#include "ops/point/levels.h"

#include "kernels/common/rounding.h"
#include "kernels/ops/point/levels.h"
#include "ops/point/alpha.h"
#include "ops/point/pointwise.h"
#include "ops/point/ramp.h"

SPECIALISED void level_samples(enum sample_type type, bool curved, struct levels levels,
                               uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (type == SAMPLE_F32) {
            ((float *)to)[i] = apply_levels(((const float *)from)[i], curved, levels);
        } else {
            const float x = (float)(int32_t)load_sample(from, i, type);
            store_sample(to, i, type, round_to_sample(apply_levels(x, curved, levels), levels.white));
        }
    }
}

SPECIALISED void level_type(enum sample_type type, const struct op *op, uint8_t *restrict to,
                            const uint8_t *restrict from, int64_t count) {
    const struct levels levels = *(const struct levels *)op->params;
    if (levels.exponent == 1)
        level_samples(type, false, levels, to, from, count);
    else
        level_samples(type, true, levels, to, from, count);
}

VECTORISED_FMA static void levels_run(const struct op *op, const void *context,
                                      uint8_t *restrict to, const uint8_t *restrict from,
                                      int64_t count) {
    if (op->in.layout.type == SAMPLE_U8)
        level_type(SAMPLE_U8, op, to, from, count);
    else if (op->in.layout.type == SAMPLE_U16)
        level_type(SAMPLE_U16, op, to, from, count);
    else
        level_type(SAMPLE_F32, op, to, from, count);
    restore_alpha(op->in.layout, to, from, count);
}

static void levels_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(levels_run, op, task, NULL);
}

static double levels_cost(const struct op *op) {
    return ((const struct levels *)op->params)->exponent == 1 ? 0.1 : 0.6;
}

static const struct op_kind levels_op = {
    .name = "levels", .cpu = levels_band, .gpu = ON_GPU(launch_levels), .cost = levels_cost};

bool plan_levels(struct plan *plan, double low, double high, double gamma, cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    if (layout.type != SAMPLE_F32 && gamma == 1 && low >= 0 && high <= layout.white &&
        low == floor(low) && high == floor(high))
        return plan_stretching_ramp(plan, (uint32_t)low, (uint32_t)high, error);
    const struct levels levels = {(float)low, (float)(low - (float)low), (float)(1 / (high - low)),
                                  (float)(1 / gamma), (float)layout.white};
    return plan_pointwise(plan, &levels_op, layout, &levels, sizeof levels, error);
}
