#include "ops/point/pixel_map.h"

#include <string.h>

#include "kernels/ops/histogram/ranks.h"
#include "ops/histogram/survey.h"
#include "ops/point/pointwise.h"

SPECIALISED void map_pixels(enum pixel_map map, const float *values, float *restrict to, int out,
                            const float *restrict from, int in, int64_t count) {
    for (int c = 0; c < out; c++)
        for (int64_t x = 0; x < count; x++)
            to[x * out + c] =
                map_sample(map, (struct map_input){from + x * in, in, c, values}, out);
}

/* The commonest layouts get loops that can be vectorised. */
SPECIALISED void map_layout(enum pixel_map map, const struct op *op, const float *values,
                            float *restrict to, const float *restrict from, int64_t count) {
    const int in = op->in.layout.channels, out = op->out.layout.channels;
    if (in == 1 && out == 1)
        map_pixels(map, values, to, 1, from, 1, count);
    else if (in == 3 && out == 1)
        map_pixels(map, values, to, 1, from, 3, count);
    else
        map_pixels(map, values, to, out, from, in, in == out ? count / in : count);
}

VECTORISED_FMA static void pixel_map_run(const struct op *op, const void *context,
                                         uint8_t *restrict to, const uint8_t *restrict from,
                                         int64_t count) {
    float values[MAP_VALUES];
    memcpy(values, context, sizeof values);
#define MAP_LAYOUT(name)                                                                           \
    case MAP_##name:                                                                               \
        map_layout(MAP_##name, op, values, (float *)to, (const float *)from, count);               \
        break;
    switch (((const struct map_params *)op->params)->map) { FOR_EACH_PIXEL_MAP(MAP_LAYOUT) }
}

static void pixel_map_band(const struct op *op, const struct task *task, void *scratch) {
    const struct map_params *params = op->params;
    map_band(pixel_map_run, op, task, params->surveyed ? task->state : params->values);
}

static const struct op_kind map_op = {
    .name = "pixel map", .cpu = pixel_map_band, .gpu = ON_GPU(launch_pixel_map)};
static const struct op_kind normalising_op = {.name = "normalize",
                                              .input_rows = all_input_rows,
                                              .cpu = pixel_map_band,
                                              .gpu = ON_GPU(launch_pixel_map),
                                              .survey = &ranks_survey};

bool plan_pixel_map(struct plan *plan, enum pixel_map map, int channels,
                    const float values[MAP_VALUES], cuimg_error *error) {
    struct map_params params = {.map = map};
    if (values)
        memcpy(params.values, values, sizeof params.values);
    return plan_pointwise(plan, &map_op, make_layout(channels, SAMPLE_F32), &params, sizeof params,
                          error);
}

bool plan_normalising_map(struct plan *plan, uint32_t billionths, cuimg_error *error) {
    const struct map_params params = {.map = MAP_stretch, .surveyed = true};
    struct op *op =
        plan_pointwise(plan, &normalising_op, plan->out.layout, &params, sizeof params, error);
    if (!op)
        return false;
    op->state_size = sizeof(struct ranks);
    plan->stretched = true;
    plan->gain = 1;
    return op_copy_tables(op, &billionths, sizeof billionths, error);
}
