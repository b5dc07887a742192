#include "kernels/ops/neighbour/smooth.h"

#include "ops/neighbour/smooth_cpu.h"
#include "ops/point/gray.h"
#include "steps/step.h"

static const struct op_kind smooth_op = {.name = "smooth",
                                         .input_rows = rows_within_radius,
                                         .cpu = smooth_cpu,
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
    if (fused)
        op->step = gray_smooth_op.name;
    op->radius = SMOOTH_RADIUS;
    op->scratch_size = smooth_scratch_size();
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
