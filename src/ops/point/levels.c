#include "ops/point/levels.h"

#include "kernels/ops/point/levels.h"
#include "kernels/ops/product/product_form.h"
#include "ops/point/alpha.h"
#include "ops/point/pointwise.h"
#include "ops/point/ramp.h"

VECTORISED_FMA static void level_floats(const struct op *op, const void *context,
                                        uint8_t *restrict to, const uint8_t *restrict from,
                                        int64_t count) {
    const struct levels levels = *(const struct levels *)op->params;
    if (levels.exponent == 1)
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = sum_to_float(apply_levels(((const float *)from)[i], false, levels));
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = sum_to_float(apply_levels(((const float *)from)[i], true, levels));
    restore_alpha(op->in.layout, to, from, count);
}

VECTORISED_FMA static void tabulate_levels(uint16_t *restrict table, int32_t count,
                                           struct levels levels) {
    for (int32_t x = 0; x < count; x++)
        table[x] = (uint16_t)round_to_sample(apply_levels((float)x, levels.exponent != 1, levels),
                                             levels.white);
}

/* A word of samples at a time, since the loads and stores are what takes the time. */
SPECIALISED void look_up(enum sample_type type, const uint16_t *table, uint8_t *restrict to,
                         const uint8_t *restrict from, int64_t count) {
    const int size = sample_bytes(type), together = (int)sizeof(uint32_t) / size;
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + together <= count; i += together) {
        uint32_t in, out = 0;
        memcpy(&in, from + i * size, sizeof in);
        UNROLLED
        for (int n = 0; n < together; n++)
            out |= (uint32_t)table[in >> 8 * size * n & full_white(type)] << 8 * size * n;
        memcpy(to + i * size, &out, sizeof out);
    }
    for (; i < count; i++)
        store_sample(to, i, type, table[load_sample(from, i, type)]);
}

VECTORISED static void level_counts(const struct op *op, const void *table, uint8_t *restrict to,
                                    const uint8_t *restrict from, int64_t count) {
    if (op->in.layout.type == SAMPLE_U8)
        look_up(SAMPLE_U8, table, to, from, count);
    else
        look_up(SAMPLE_U16, table, to, from, count);
    restore_alpha(op->in.layout, to, from, count);
}

static void levels_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(op->in.layout.type == SAMPLE_F32 ? level_floats : level_counts, op, task,
             task->tables);
}

static double levels_cost(const struct op *op) {
    return 0.4;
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
    struct op *op = plan_pointwise(plan, &levels_op, layout, &levels, sizeof levels, error);
    /* A GPU works out a 16-bit sample sooner than it finds it in a table. */
    if (!op || layout.type == SAMPLE_F32 ||
        (layout.type == SAMPLE_U16 && plan->backend == BACKEND_GPU))
        return op != NULL;
    const uint32_t count = full_white(layout.type) + 1;
    uint16_t *table = op_add_tables(op, count * sizeof *table, error);
    if (table)
        tabulate_levels(table, (int32_t)count, levels);
    return table != NULL;
}
