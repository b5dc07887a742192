/* Both passes gather LANES lines side by side as floats, a segment at a time, and filter them in
 * vectors. The horizontal one transposes on the way in and out. */
#include "ops/product/wide_gaussian.h"

#include "ops/geometry/reorient.h"
#include "ops/product/product_rows.h"

enum { LANES = 64, LEAST_SEGMENT = 2048, SEGMENT_RADII = 8, PREFETCHED_ROWS = 16 };

typedef float lanes[LANES];

struct segment {
    const struct wide_gaussian *filter;
    struct wide_tables tables;
    int64_t length; /* of the whole line */
    struct row_range outputs, inputs, cells;
    lanes *in, *moments, *out;
};

static int64_t segment_length(const struct wide_gaussian *filter, int64_t length) {
    return min64(max64(LEAST_SEGMENT, (int64_t)SEGMENT_RADII * filter->radius), length);
}

static int64_t most_inputs(const struct wide_gaussian *filter, int64_t length) {
    return min64(segment_length(filter, length) + 2 * (int64_t)filter->radius, length);
}

static size_t scratch_size(const struct wide_gaussian *filter, int64_t length) {
    const int64_t inputs = most_inputs(filter, length);
    return (size_t)(inputs + segment_length(filter, length) + (inputs / filter->cell + 2) * NODES) *
           sizeof(lanes);
}

/* The first one of `outputs`. */
static struct segment segment_of(const struct op *op, int64_t length, struct row_range outputs,
                                 lanes *scratch) {
    const struct wide_gaussian *filter = op->params;
    outputs.end = min64(outputs.end, outputs.first + segment_length(filter, length));
    lanes *out = scratch + most_inputs(filter, length);
    return (struct segment){filter,
                            find_wide_tables(filter, op->tables),
                            length,
                            outputs,
                            make_rows(max64(outputs.first - filter->radius, 0),
                                      min64(outputs.end + filter->radius, length)),
                            make_rows(max64(outputs.first / filter->cell - filter->reach, 0),
                                      min64(ceil_div(outputs.end, filter->cell) + filter->reach,
                                            ceil_div(length, filter->cell))),
                            scratch,
                            out + segment_length(filter, length),
                            out};
}

SPECIALISED void add_lanes(float *restrict sums, lanes *restrict taps, const float *weights,
                           ptrdiff_t weight_stride, int64_t count) {
    for (int64_t t = 0; t < count; t++)
        for (int i = 0; i < LANES; i++)
            sums[i] = fmaf(weights[t * weight_stride], taps[t][i], sums[i]);
}

/* Sums the same taps with the weights of each node. */
SPECIALISED void sum_for_nodes(lanes *restrict to, lanes *restrict taps, const float *weights,
                               int64_t count) {
    for (int node = 0; node < NODES; node++) {
        lanes sums = {0};
        add_lanes(sums, taps, weights + node, NODES, count);
        for (int i = 0; i < LANES; i++)
            to[node][i] = sums[i];
    }
}

SPECIALISED void make_output(const struct segment *segment, lanes *restrict values, int64_t cell,
                             int64_t at) {
    const struct wide_gaussian *filter = segment->filter;
    lanes sums = {0};
    add_lanes(sums, values, segment->tables.basis + (at - cell * filter->cell) * NODES, 1, NODES);
    for (int after = 0; after < 2; after++) {
        const struct row_range fringe = fringe_of(filter, at, cell, segment->length, after);
        if (row_count(fringe) > 0)
            add_lanes(sums, segment->in + (fringe.first - segment->inputs.first),
                      segment->tables.weights + (fringe.first - at + filter->radius), 1,
                      row_count(fringe));
    }
    const float scale = segment->tables.scales[at];
    for (int i = 0; i < LANES; i++)
        segment->out[at - segment->outputs.first][i] = sums[i] * scale;
}

VECTORISED_FMA REGISTER_TILED static void filter_segment(const struct segment *segment) {
    const int64_t size = segment->filter->cell, reach = segment->filter->reach;
    const struct row_range cells = segment->cells, outputs = segment->outputs;
    for (int64_t cell = cells.first; cell < cells.end; cell++)
        sum_for_nodes(segment->moments + (cell - cells.first) * NODES,
                      segment->in + (cell * size - segment->inputs.first), segment->tables.basis,
                      min64(size, segment->length - cell * size));
    for (int64_t cell = outputs.first / size; cell * size < outputs.end; cell++) {
        const int64_t first = max64(cell - reach, 0), end = min64(cell + reach + 1, cells.end);
        _Alignas(CACHE_LINE) lanes values[NODES];
        sum_for_nodes(values, segment->moments + (first - cells.first) * NODES,
                      segment->tables.couplings + (first - cell + reach) * NODES * NODES,
                      (end - first) * NODES);
        for (int64_t at = max64(cell * size, outputs.first);
             at < min64((cell + 1) * size, outputs.end); at++)
            make_output(segment, values, cell, at);
    }
}

/* With a constant `alpha_every`, which is 1 for no weighting. */
SPECIALISED void load_lanes(float *restrict to, const uint8_t *restrict from, int alpha_every) {
    for (int i = 0; i < LANES; i++)
        to[i] = from[i];
    for (int i = 0; alpha_every > 1 && i < LANES; i += alpha_every)
        scale_colour(to + i, alpha_every, to[i + alpha_every - 1]);
}

VECTORISED static void gather_columns(const struct segment *segment, const struct view *in,
                                      int64_t x, int count) {
    const int channels = segment->filter->form.out.channels;
    uint8_t padded[LANES] = {0};
    for (int64_t y = segment->inputs.first; y < segment->inputs.end; y++) {
        const uint8_t *from = view_row(in, y) + x;
        float *to = segment->in[y - segment->inputs.first];
        /* Processors do not follow so long a stride by themselves. */
        __builtin_prefetch(view_row(in, min64(y + PREFETCHED_ROWS, segment->inputs.end - 1)) + x +
                           count - 1);
        if (count < LANES)
            from = memcpy(padded, from, (size_t)count);
        if (channels == 2)
            load_lanes(to, from, 2);
        else if (channels == 4)
            load_lanes(to, from, 4);
        else
            load_lanes(to, from, 1);
    }
}

static struct row_range rows_of_sums(const struct op *op, struct row_range out) {
    const int rows_each = rows_between_passes(op->params);
    return make_rows(out.first / rows_each, ceil_div(out.end, rows_each));
}

static struct row_range vertical_input_rows(const struct op *op, struct row_range out) {
    return rows_within_radius(op, rows_of_sums(op, out));
}

static void scatter_columns(const struct segment *segment, const struct task *task, int64_t x,
                            int count) {
    const int rows_each = rows_between_passes(segment->filter);
    const int64_t end = min64(segment->outputs.end * rows_each, task->out.rows.end);
    for (int64_t row = max64(segment->outputs.first * rows_each, task->out.rows.first); row < end;
         row++) {
        const int64_t y = row >> (rows_each - 1);
        float *to = (float *)view_row(&task->out, row) + x;
        if (row == y * rows_each)
            memcpy(to, segment->out[y - segment->outputs.first], (size_t)count * sizeof *to);
        else
            load_samples(to, view_row(&task->in, y), x, count, SAMPLE_U8);
    }
}

static void vertical_band(const struct op *op, const struct task *task, void *scratch) {
    const int64_t samples = task->in.width * op->in.layout.channels;
    for (struct row_range rows = rows_of_sums(op, task->out.rows); rows.first < rows.end;) {
        const struct segment segment = segment_of(op, op->in.height, rows, scratch);
        for (int64_t x = 0; x < samples; x += LANES) {
            const int count = (int)min64(LANES, samples - x);
            gather_columns(&segment, &task->in, x, count);
            filter_segment(&segment);
            scatter_columns(&segment, task, x, count);
        }
        rows.first = segment.outputs.end;
    }
}

static struct row_range horizontal_input_rows(const struct op *op, struct row_range out) {
    const int rows_each = rows_between_passes(op->params);
    return make_rows(out.first * rows_each, out.end * rows_each);
}

/* Makes the segment's columns of `count` rows from y on. */
static void filter_rows(const struct segment *segment, const struct task *task, int64_t y,
                        int64_t count) {
    const struct product_form *form = &segment->filter->form;
    const int size = form->out.channels * (int)sizeof(float),
              rows_each = rows_between_passes(segment->filter);
    const int64_t inputs = row_count(segment->inputs), outputs = row_count(segment->outputs),
                  x = segment->outputs.first;
    const struct view sums = {view_row(&task->in, y * rows_each) + segment->inputs.first * size,
                              task->in.pitch * rows_each,
                              inputs,
                              count,
                              {0, count}};
    if (count * size < (int64_t)sizeof(lanes))
        memset(segment->in, 0, (size_t)inputs * sizeof(lanes));
    transpose_pixels(
        &(struct view){(uint8_t *)segment->in, sizeof(lanes), count, inputs, {0, inputs}}, &sums,
        size);
    filter_segment(segment);
    /* The inputs are used up, and make room for the rows. */
    const struct view rows = {(uint8_t *)segment->in, outputs * size, outputs, count, {0, count}};
    transpose_pixels(
        &rows, &(struct view){(uint8_t *)segment->out, sizeof(lanes), count, outputs, {0, outputs}},
        size);
    for (int64_t i = 0; i < count; i++)
        store_sums_over(form, view_row(&task->out, y + i) + x * form->out.channels,
                        view_row(&task->in, (y + i + 1) * rows_each - 1) + x * size, SAMPLE_F32,
                        (float *)view_row(&rows, i), (int)outputs);
}

static void horizontal_band(const struct op *op, const struct task *task, void *scratch) {
    const int64_t together = op->rows_together, end = task->out.rows.end;
    for (struct row_range columns = {0, op->in.width}; columns.first < columns.end;) {
        const struct segment segment = segment_of(op, op->in.width, columns, scratch);
        for (int64_t y = task->out.rows.first; y < end; y += together)
            filter_rows(&segment, task, y, min64(together, end - y));
        columns.first = segment.outputs.end;
    }
}

static double wide_cost(const struct op *op) {
    const struct wide_gaussian *filter = op->params;
    return TAP_NS * (filter->cell + 2.0 * filter->reach * NODES * NODES / filter->cell) / 2;
}

static const struct op_kind vertical_op = {.name = "wide vertical",
                                           .input_rows = vertical_input_rows,
                                           .cpu = vertical_band,
                                           .gpu = ON_GPU(launch_wide_vertical),
                                           .cost = wide_cost};
static const struct op_kind horizontal_op = {.name = "wide horizontal",
                                             .input_rows = horizontal_input_rows,
                                             .cpu = horizontal_band,
                                             .gpu = ON_GPU(launch_wide_horizontal),
                                             .cost = wide_cost};

struct op *plan_wide_pass(struct plan *plan, const struct wide_gaussian *filter, bool vertical,
                          cuimg_error *error) {
    const struct shape in = plan->out;
    const int rows_each = rows_between_passes(filter);
    const int64_t length = vertical ? in.height : in.width;
    const struct shape out =
        vertical ? (struct shape){in.width, in.height * rows_each, entering_form(filter->form).out}
                 : (struct shape){in.width, in.height / rows_each, filter->form.out};
    struct op *op = plan_add_inner(plan, vertical ? &vertical_op : &horizontal_op, out, error);
    if (!op || !op_copy_params(op, filter, sizeof *filter, error) ||
        !op_add_tables(op, (size_t)(wide_table_floats(filter) + length) * sizeof(float), error))
        return NULL;
    op->scratch_size = scratch_size(filter, length);
    if (vertical) {
        op->radius = filter->radius;
        op->efficient_rows = (int64_t)filter->radius * rows_each;
        op->columns_together = LANES;
    } else {
        op->efficient_rows = op->rows_together = LANES / in.layout.channels;
    }
    return op;
}
