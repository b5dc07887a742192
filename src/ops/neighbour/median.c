#include "ops/neighbour/median.h"

#include "kernels/ops/neighbour/median.h"
#include "ops/neighbour/filters.h"
#include "ops/neighbour/neighbourhood.h"

static void median_cpu(const struct op *op, const struct task *task, void *scratch) {
    if (op->in.layout.type == SAMPLE_F32)
        median_float(op, task, scratch);
    else
        (op->in.layout.type == SAMPLE_U8 ? median_8_bit : median_16_bit)(op, task, scratch);
}

static double median_cost(const struct op *op) {
    return 0.03 * op_row_taps(op) * op_row_taps(op);
}

static const struct op_kind median_op = {.name = "median",
                                         .input_rows = rows_within_radius,
                                         .cpu = median_cpu,
                                         .gpu = ON_GPU(launch_median),
                                         .cost = median_cost};

bool plan_median(struct plan *plan, int radius, cuimg_error *error) {
    struct op *op = plan_neighbourhood(plan, &median_op, radius, error);
    return op && op_copy_params(op, &radius, sizeof radius, error);
}
