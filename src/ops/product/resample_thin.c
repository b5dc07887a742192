#include "kernels/ops/product/resample_thin.h"

#include "core/vectorise.h"
#include "ops/product/resample.h"

static struct row_range thin_input_rows(const struct op *op, struct row_range out) {
    if (!((const struct thin_pass *)op->params)->vertical)
        return out;
    return make_rows(taps_of(op->tables, out.first).first,
                     band_end(taps_of(op->tables, out.end - 1)));
}

VECTORISED static void thin_band(const struct op *op, const struct task *task, void *scratch) {
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++)
        for (int64_t x = 0; x < op->out.width; x++)
            make_thin_pixel(op->params, task, op->in.layout, x, y);
}

static double thin_cost(const struct op *op) {
    return 5 * (double)most_taps(op->tables) / op->in.layout.channels;
}

static const struct op_kind thin_op = {.name = "thin pass",
                                       .sums = true,
                                       .input_rows = thin_input_rows,
                                       .cpu = thin_band,
                                       .gpu = ON_GPU(launch_resample_thin),
                                       .cost = thin_cost};

bool plan_thin_pass(struct plan *plan, const struct sampling *sampling, bool vertical,
                    bool fixed_point, struct product_form form, cuimg_error *error) {
    struct shape out = {plan->out.width, plan->out.height, form.out};
    *(vertical ? &out.height : &out.width) = sampling->outputs;
    struct op *op = plan_add(plan, &thin_op, out, error);
    struct thin_pass *pass = op ? op_add_params(op, sizeof *pass, error) : NULL;
    if (!pass || !op_copy_tables(op, sampling, sizeof *sampling, error))
        return false;
    pass->form = form;
    pass->vertical = vertical;
    pass->fixed_point = fixed_point;
    return true;
}
