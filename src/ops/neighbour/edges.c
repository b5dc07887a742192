#include "kernels/ops/neighbour/edges.h"
#include "core/vectorise.h"
#include "ops/neighbour/filters.h"
#include "ops/neighbour/neighbourhood.h"

SPECIALISED struct sobel_row row_at(const float *line, int64_t x, int64_t channels) {
    return sobel_row_of(line[x - channels], line[x], line[x + channels]);
}

SPECIALISED void store_magnitude(uint8_t *row, int64_t x, enum sample_type type, float magnitude,
                                 float white) {
    if (type == SAMPLE_F32)
        ((float *)row)[x] = magnitude;
    else
        store_sample(row, x, type, round_to_sample(magnitude, white));
}

SPECIALISED void edges_rows(struct stretch stretch, uint8_t *restrict upper_out,
                            uint8_t *restrict lower_out, struct layout layout,
                            enum sample_type type) {
    const float white = (float)layout.white;
    for (int64_t x = 0; x < (int64_t)stretch.vectors * STRETCH_VECTOR; x++) {
        const struct sobel_row above = row_at(stretch.in[0], x, layout.channels),
                               upper = row_at(stretch.in[1], x, layout.channels),
                               lower = row_at(stretch.in[2], x, layout.channels),
                               below = row_at(stretch.in[3], x, layout.channels);
        store_magnitude(upper_out, x, type,
                        sobel_magnitude(above, upper, lower, type == SAMPLE_F32), white);
        store_magnitude(lower_out, x, type,
                        sobel_magnitude(upper, lower, below, type == SAMPLE_F32), white);
    }
}

VECTORISED_FMA static void edges_stretch(const struct op *op, const struct stretch *stretch) {
    if (op->in.layout.type == SAMPLE_U8)
        edges_rows(*stretch, stretch->out[0], stretch->out[1], op->in.layout, SAMPLE_U8);
    else if (op->in.layout.type == SAMPLE_F32)
        edges_rows(*stretch, stretch->out[0], stretch->out[1], op->in.layout, SAMPLE_F32);
    else
        edges_rows(*stretch, stretch->out[0], stretch->out[1], op->in.layout, SAMPLE_U16);
}

static void edges_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct neighbourhood neighbourhood = {.radius_x = 1,
                                                .border = *(const enum border *)op->params,
                                                .rows_at_once = 2,
                                                .as_float = true,
                                                .keeps_alpha = true,
                                                .filter = edges_stretch};
    filter_neighbourhoods(&neighbourhood, op, task, scratch);
}

static const struct op_kind edges_op = {.name = "edges",
                                        .sums = true,
                                        .input_rows = rows_within_radius,
                                        .cpu = edges_cpu,
                                        .gpu = ON_GPU(launch_edges)};

bool plan_edges(struct plan *plan, enum border border, cuimg_error *error) {
    struct op *op = plan_neighbourhood(plan, &edges_op, 1, error);
    return op && op_copy_params(op, &border, sizeof border, error);
}
