/* Each side turns the columns into rows as it multiplies them, so the second puts them back. The
 * CPU takes a few columns through all factors at once, side by side in its vectors. The GPU
 * transposes first, and then has an operation for each factor. */
#include "ops/product/sparse.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/common/samples.h"
#include "kernels/ops/point/depth.h"
#include "kernels/ops/product/sparse.h"
#include "ops/geometry/geometry.h"
#include "ops/geometry/reorient.h"
#include "ops/point/depth.h"

enum { LANES = 32, PREFETCHED_ROWS = 8 };

typedef float lanes[LANES];

VECTORISED static void load_columns(lanes *restrict line, const struct view *in, int64_t first,
                                    int count, struct layout layout) {
    for (int64_t y = 0; y < in->height; y++) {
        const int64_t offset = first * sample_bytes(layout.type);
        const uint8_t *from = view_row(in, y) + offset;
        /* Processors do not follow so long a stride by themselves. */
        const uint8_t *ahead = view_row(in, min64(y + PREFETCHED_ROWS, in->height - 1)) + offset;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + count * sample_bytes(layout.type) - 1);
        if (count < LANES)
            memset(line[y], 0, sizeof *line);
        if (layout.type == SAMPLE_F32)
            for (int i = 0; i < count; i++)
                line[y][i] = ((const float *)from)[i];
        else
            for (int i = 0; i < count; i++)
                line[y][i] = sample_to_float(load_sample(from, i, layout.type), layout.white);
    }
}

VECTORISED_FMA REGISTER_TILED static void apply_factor(lanes *restrict to, lanes *restrict from,
                                                       const void *tables,
                                                       struct factor_shape shape) {
    const struct factor_arrays arrays = find_factor_arrays(tables, shape);
    const float *weights = arrays.weights;
    for (int64_t butterfly = 0; butterfly < factor_places(shape); butterfly += shape.side) {
        for (int64_t place = butterfly; place < butterfly + shape.side; place += 2) {
            lanes first = {0}, second = {0};
            for (int64_t source = butterfly; source < butterfly + shape.side;
                 source++, weights += 2) {
                const float *samples = from[arrays.sources[source]];
                for (int i = 0; i < LANES; i++) {
                    first[i] = fmaf(weights[0], samples[i], first[i]);
                    second[i] = fmaf(weights[1], samples[i], second[i]);
                }
            }
            for (int i = 0; i < LANES; i++)
                to[arrays.targets[place]][i] = first[i];
            for (int i = 0; i < LANES; i++)
                to[arrays.targets[place + 1]][i] = second[i];
        }
    }
}

VECTORISED static void settle_sums(float *sums, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sums[i] = sum_to_float(sums[i]);
}

static void multiply_columns(const struct op *op, const struct task *task, void *scratch) {
    const struct sparse_outline *outline = op->params;
    const int channels = op->in.layout.channels, most_pixels = LANES / channels;
    /* What goes to NO_INDEX lands just before a line. */
    lanes *lines[2] = {(lanes *)scratch - NO_INDEX,
                       (lanes *)((uint8_t *)scratch + op->scratch_size / 2) - NO_INDEX};
    for (int64_t x = task->out.rows.first; x < task->out.rows.end; x += most_pixels) {
        const int pixels = (int)min64(most_pixels, task->out.rows.end - x);
        load_columns(lines[0], &task->in, x * channels, pixels * channels, op->in.layout);
        for (int i = 0; i < outline->count; i++)
            apply_factor(lines[(i + 1) % 2], lines[i % 2],
                         (const uint8_t *)task->tables + outline->factors[i].offset,
                         outline->factors[i].shape);
        float *sums = *lines[outline->count % 2];
        settle_sums(sums, op->in.height * LANES);
        const struct shape shape = {pixels, op->in.height, op->out.layout};
        const struct view columns = whole_view(shape, sums, sizeof(lanes));
        const struct view rows = view_band(&task->out, make_rows(x, x + pixels));
        transpose_pixels(&rows, &columns, pixel_bytes(shape.layout));
    }
}

static double side_cost(const struct op *op) {
    return 2;
}

static double factor_cost(const struct op *op) {
    return TAP_NS / 2 * ((const struct factor_shape *)op->params)->side;
}

static const struct op_kind columns_op = {.name = "sparse product",
                                          .sums = true,
                                          .input_rows = all_input_rows,
                                          .cpu = multiply_columns,
                                          .cost = side_cost};
static const struct op_kind factor_op = {.name = "sparse factor",
                                         .sums = true,
                                         .gpu = ON_GPU(launch_sparse_factor),
                                         .cost = factor_cost};

static bool add_op(struct plan *plan, const struct op_kind *kind, struct shape out,
                   struct bytes params, struct bytes tables, cuimg_error *error) {
    struct op *op = plan_add_inner(plan, kind, out, error);
    return op && op_copy_params(op, params.data, params.size, error) &&
           op_copy_tables(op, tables.data, tables.size, error);
}

static bool plan_side_on_cpu(struct plan *plan, const struct sparse_matrix *matrix,
                             cuimg_error *error) {
    const struct sparse_outline *outline = &matrix->outline;
    const struct shape in = plan->out;
    const struct shape out = {in.height, in.width, make_layout(in.layout.channels, SAMPLE_F32)};
    if (!add_op(plan, &columns_op, out, (struct bytes){(const uint8_t *)outline, sizeof *outline},
                buffer_bytes(&matrix->tables), error))
        return false;
    int64_t longest = 0;
    for (int i = 0; i < outline->count; i++)
        longest = max64(longest, outline->factors[i].length);
    struct op *op = &plan->ops[plan->count - 1];
    op->scratch_size = 2 * (size_t)(longest - NO_INDEX) * sizeof(lanes);
    op->efficient_rows = LANES / in.layout.channels;
    return true;
}

static bool plan_side_on_gpu(struct plan *plan, const struct sparse_matrix *matrix,
                             cuimg_error *error) {
    bool ok =
        plan_orientation(plan, ORIENT_TRANSPOSE, error) && plan_depth(plan, SAMPLE_F32, error);
    for (int i = 0; ok && i < matrix->outline.count; i++) {
        const struct sparse_factor *factor = &matrix->outline.factors[i];
        const struct shape out = {factor->length, plan->out.height, plan->out.layout};
        ok =
            add_op(plan, &factor_op, out,
                   (struct bytes){(const uint8_t *)&factor->shape, sizeof factor->shape},
                   (struct bytes){matrix->tables.data + factor->offset, factor_size(factor->shape)},
                   error);
    }
    return ok;
}

bool plan_sparse_product(struct plan *plan, const struct sparse_matrix *left,
                         const struct sparse_matrix *right, cuimg_error *error) {
    if (plan->backend == BACKEND_CPU)
        return plan_side_on_cpu(plan, left, error) && plan_side_on_cpu(plan, right, error);
    return plan_side_on_gpu(plan, left, error) && plan_side_on_gpu(plan, right, error);
}
