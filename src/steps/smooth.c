#include "kernels/smooth.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/shared/smooth.h"
#include "steps/gray.h"
#include "steps/step.h"

/* A row is made in runs of pixels, so that its column sums stay in the first-level cache. */
enum { RUN_PIXELS = 512, RUN_SAMPLES = (RUN_PIXELS + 2 * SMOOTH_RADIUS) * MAX_CHANNELS };

struct scratch {
    /* What a column adds to an output two columns away, one column away, and in the column. */
    uint64_t outer[RUN_SAMPLES], inner[RUN_SAMPLES], middle[RUN_SAMPLES];
    uint64_t sums[RUN_SAMPLES];
    uint16_t zeros[RUN_SAMPLES]; /* stands in for a row that is left out */
};

static const struct smooth_weights WEIGHTS = SMOOTH_WEIGHTS;

/* Sums are as narrow as the layout allows, since that many more fit a vector. */
SPECIALISED int sum_bytes(struct layout layout) {
    return 2 * sample_bytes(layout.type) * (has_alpha(layout.channels) ? 2 : 1);
}

SPECIALISED uint64_t load_sum(const void *sums, int i, struct layout layout) {
    return sum_bytes(layout) == 2   ? ((const uint16_t *)sums)[i]
           : sum_bytes(layout) == 4 ? ((const uint32_t *)sums)[i]
                                    : ((const uint64_t *)sums)[i];
}

SPECIALISED void store_sum(void *sums, int i, struct layout layout, uint64_t sum) {
    if (sum_bytes(layout) == 2)
        ((uint16_t *)sums)[i] = (uint16_t)sum;
    else if (sum_bytes(layout) == 4)
        ((uint32_t *)sums)[i] = (uint32_t)sum;
    else
        ((uint64_t *)sums)[i] = sum;
}

/* Channel c of the pixel that starts at sample `at`, times its alpha if it is a colour. */
SPECIALISED uint64_t weighted(const uint8_t *row, int at, int c, struct layout layout) {
    const int alpha = layout.channels - 1;
    const uint32_t sample = load_sample(row, at + c, layout.type);
    return has_alpha(layout.channels) && c != alpha
               ? sample * load_sample(row, at + alpha, layout.type)
               : sample;
}

SPECIALISED void sum_columns(const uint8_t *const rows[SMOOTH_SIDE], int samples,
                             struct layout layout, struct scratch *restrict scratch) {
    const int together = has_alpha(layout.channels) ? layout.channels : 1;
    const uint8_t *r0 = rows[0], *r1 = rows[1], *r2 = rows[2], *r3 = rows[3], *r4 = rows[4];
    for (int at = 0; at < samples; at += together) {
#pragma GCC unroll 4
        for (int c = 0; c < together; c++) {
            const uint64_t centre = weighted(r2, at, c, layout);
            const uint64_t three =
                weighted(r1, at, c, layout) + centre + weighted(r3, at, c, layout);
            const uint64_t outer =
                WEIGHTS.box5 * (weighted(r0, at, c, layout) + three + weighted(r4, at, c, layout));
            const uint64_t inner = outer + WEIGHTS.box3 * three;
            store_sum(scratch->outer, at + c, layout, outer);
            store_sum(scratch->inner, at + c, layout, inner);
            store_sum(scratch->middle, at + c, layout, inner + WEIGHTS.centre * centre);
        }
    }
}

SPECIALISED void sum_across(int samples, struct layout layout, struct scratch *restrict scratch) {
    const int next = layout.channels;
    for (int i = 0; i < samples; i++)
        store_sum(scratch->sums, i, layout,
                  load_sum(scratch->outer, i, layout) + load_sum(scratch->inner, i + next, layout) +
                      load_sum(scratch->middle, i + 2 * next, layout) +
                      load_sum(scratch->inner, i + 3 * next, layout) +
                      load_sum(scratch->outer, i + 4 * next, layout));
}

SPECIALISED void divide_evenly(const void *restrict sums, uint8_t *restrict out, int samples,
                               uint32_t weight, struct layout layout) {
    for (int i = 0; i < samples; i++) {
        const uint64_t sum = load_sum(sums, i, layout) + weight / 2;
        store_sample(out, i, layout.type,
                     layout.type == SAMPLE_U8 ? (uint16_t)sum / (uint16_t)weight
                                              : (uint32_t)sum / weight);
    }
}

/* Vectors divide only in floating point. The sums are below 2^38, so a double's quotient is on the
 * same side of every half as the true one. */
SPECIALISED void divide_by_alpha(const void *restrict sums, uint8_t *restrict out, int samples,
                                 uint32_t weight, struct layout layout) {
    const int alpha = layout.channels - 1;
    for (int at = 0; at < samples; at += layout.channels) {
        const int32_t alpha_sum = (int32_t)load_sum(sums, at + alpha, layout);
        const double colour_weight = alpha_sum > 0 ? alpha_sum : 1;
#pragma GCC unroll 4
        for (int c = 0; c < layout.channels; c++) {
            const uint64_t sum = load_sum(sums, at + c, layout);
            const double exact =
                layout.type == SAMPLE_U8 ? (double)(int32_t)sum : (double)(int64_t)sum;
            store_sample(out, at + c, layout.type,
                         (uint32_t)(int32_t)(exact / (c == alpha ? weight : colour_weight) + 0.5));
        }
    }
}

/* Makes pixels x to x + count - 1 of row y, none of which is near the left or right edge. */
SPECIALISED void smooth_run(const struct task *task, int64_t x, int count, int64_t y,
                            enum border border, struct layout layout, struct scratch *scratch) {
    const uint8_t *rows[SMOOTH_SIDE];
    for (int i = 0; i < SMOOTH_SIDE; i++) {
        const int64_t row = border_index(y + i - SMOOTH_RADIUS, task->in.height, border);
        rows[i] = row < 0 ? (const uint8_t *)scratch->zeros
                          : view_row(&task->in, row) + (x - SMOOTH_RADIUS) * pixel_bytes(layout);
    }
    const int samples = count * layout.channels;
    sum_columns(rows, samples + 2 * SMOOTH_RADIUS * layout.channels, layout, scratch);
    sum_across(samples, layout, scratch);

    uint8_t *out = view_row(&task->out, y) + x * pixel_bytes(layout);
    const uint32_t weight = smooth_row_weight(WEIGHTS, y, task->in.height, border);
    const uint32_t full_weight = smooth_row_weight(WEIGHTS, 0, 1, BORDER_REPLICATE);
    if (has_alpha(layout.channels))
        divide_by_alpha(scratch->sums, out, samples, weight, layout);
    else if (weight == full_weight) /* a constant divisor becomes a multiplication */
        divide_evenly(scratch->sums, out, samples, full_weight, layout);
    else
        divide_evenly(scratch->sums, out, samples, weight, layout);
}

SPECIALISED void smooth_band(const struct task *task, enum border border, struct layout layout,
                             struct scratch *scratch) {
    const int64_t end = task->out.width - SMOOTH_RADIUS;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++)
        for (int64_t x = SMOOTH_RADIUS; x < end; x += RUN_PIXELS)
            smooth_run(task, x, (int)min64(end - x, RUN_PIXELS), y, border, layout, scratch);
}

SPECIALISED void smooth_any_channels(const struct task *task, enum border border, int channels,
                                     enum sample_type type, struct scratch *scratch) {
    if (channels == 1)
        smooth_band(task, border, make_layout(1, type), scratch);
    else if (channels == 2)
        smooth_band(task, border, make_layout(2, type), scratch);
    else if (channels == 3)
        smooth_band(task, border, make_layout(3, type), scratch);
    else
        smooth_band(task, border, make_layout(4, type), scratch);
}

__attribute__((noinline)) static void smooth_edges(const struct task *task, enum border border,
                                                   struct layout layout) {
    const int64_t width = task->out.width, right = max64(width - SMOOTH_RADIUS, SMOOTH_RADIUS);
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++)
        for (int64_t x = 0; x < width; x = x + 1 == SMOOTH_RADIUS ? right : x + 1)
            for (int c = 0; c < layout.channels; c++)
                store_sample(view_row(&task->out, y), x * layout.channels + c, layout.type,
                             smooth_sample(&task->in, layout, false, WEIGHTS, border, x, y, c));
}

VECTORISED static void smooth_on_cpu(const struct op *op, const struct task *task, void *memory) {
    const struct smooth_params *params = op->params;
    struct scratch *scratch = memory;
    memset(scratch->zeros, 0, sizeof scratch->zeros);
    if (op->in.layout.type == SAMPLE_U8)
        smooth_any_channels(task, params->border, op->in.layout.channels, SAMPLE_U8, scratch);
    else
        smooth_any_channels(task, params->border, op->in.layout.channels, SAMPLE_U16, scratch);
    smooth_edges(task, params->border, op->in.layout);
}

static const struct op_kind smooth_op = {.name = "smooth",
                                         .input_rows = rows_within_radius,
                                         .cpu = smooth_on_cpu,
                                         .gpu = ON_GPU(launch_smooth)};

/* Saves the GPU a trip through its memory. On the CPU the gray rows are still in the cache. */
static const struct op_kind gray_smooth_op = {
    .name = "gray,smooth", .input_rows = rows_within_radius, .gpu = ON_GPU(launch_smooth)};

static bool plan_smooth(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct shape out = plan->out;
    const bool fused =
        plan->backend == BACKEND_GPU && out.layout.channels == 1 && plan_take_back(plan, &gray_op);
    struct op *op = plan_add(plan, fused ? &gray_smooth_op : &smooth_op, out, error);
    struct smooth_params *params = op ? op_add_params(op, sizeof *params, error) : NULL;
    if (!params)
        return false;
    params->border = (enum border)step->args[0].choice;
    op->radius = SMOOTH_RADIUS;
    op->scratch_size = sizeof(struct scratch);
    return true;
}

const struct step_kind smooth_step = {
    .name = "smooth",
    .summary = "a 5x5 triangular blur",
    .definition =
        "The mean of the 5x5 pixels around each, with weight 1 on the outer ring, 2 on the "
        "inner ring and 3 in the centre, 35 in all. Where taps are left out, the divisor "
        "is the sum of the remaining weights. Colour is also weighted by alpha, so hidden "
        "colour does not show at an edge.",
    .params = {BORDER_PARAM("skip")},
    .examples = {"smooth", "smooth:border=mirror", "smooth:border=replicate", "gray,smooth",
                 "gray,smooth:border=mirror"},
    .plan = plan_smooth,
};
