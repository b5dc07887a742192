#include "kernels/ops/neighbour/edges.h"
#include "core/vectorise.h"
#include "kernels/common/rounding.h"
#include "kernels/common/samples.h"
#include "kernels/ops/neighbour/sobel.h"
#include "ops/neighbour/neighbourhood.h"
#include "steps/step.h"

SPECIALISED struct sobel_row row_at(const float *line, int64_t x, int64_t channels) {
    return sobel_row_of(line[x - channels], line[x], line[x + channels]);
}

SPECIALISED void edges_rows(struct stretch stretch, uint8_t *restrict upper_out,
                            uint8_t *restrict lower_out, struct layout layout,
                            enum sample_type type) {
    const float white = (float)layout.white;
    for (int64_t x = 0; x < (int64_t)stretch.blocks * STRETCH_BLOCK; x++) {
        const struct sobel_row above = row_at(stretch.in[0], x, layout.channels),
                               upper = row_at(stretch.in[1], x, layout.channels),
                               lower = row_at(stretch.in[2], x, layout.channels),
                               below = row_at(stretch.in[3], x, layout.channels);
        store_sample(upper_out, x, type,
                     round_to_sample(sobel_magnitude(above, upper, lower), white));
        store_sample(lower_out, x, type,
                     round_to_sample(sobel_magnitude(upper, lower, below), white));
    }
}

VECTORISED_FMA static void edges_stretch(const struct op *op, const struct stretch *stretch) {
    if (op->in.layout.type == SAMPLE_U8)
        edges_rows(*stretch, stretch->out[0], stretch->out[1], op->in.layout, SAMPLE_U8);
    else
        edges_rows(*stretch, stretch->out[0], stretch->out[1], op->in.layout, SAMPLE_U16);
}

static void edges_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct edges_params *params = op->params;
    const struct neighbourhood neighbourhood = {.radius_x = 1,
                                                .border = params->border,
                                                .rows_at_once = 2,
                                                .as_float = true,
                                                .keeps_alpha = true,
                                                .filter = edges_stretch};
    filter_neighbourhoods(&neighbourhood, op, task, scratch);
}

static const struct op_kind edges_op = {.name = "edges",
                                        .input_rows = rows_within_radius,
                                        .cpu = edges_cpu,
                                        .gpu = ON_GPU(launch_edges)};

static bool plan_edges(const struct step *step, struct plan *plan, cuimg_error *error) {
    struct op *op = plan_neighbourhood(plan, &edges_op, 1, error);
    struct edges_params *params = op ? op_add_params(op, sizeof *params, error) : NULL;
    if (params)
        params->border = (enum border)step->args[0].choice;
    return params != NULL;
}

const struct step_kind edges_step = {
    .name = "edges",
    .summary = "the strength of edges",
    .definition = "Each colour sample becomes sqrt(gx^2 + gy^2) / 4, where gx and gy are the 3x3 "
                  "Sobel gradients, so that a straight step from black to white gives white. "
                  "Alpha is copied. With border=skip, taps outside the image add nothing. Within "
                  "1 of the exact result.",
    .params = {BORDER_PARAM("mirror")},
    .examples = {"edges", "edges:border=skip", "edges:border=replicate"},
    .plan = plan_edges,
};
