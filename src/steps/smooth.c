#include "ops/neighbour/filters.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_smooth(plan, (enum border)step->args[0].choice, error);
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
    .takes_float = true,
    .examples = {"smooth", "smooth:border=mirror", "smooth:border=replicate", "gray,smooth",
                 "gray,smooth:border=mirror"},
    .plan = plan_step,
};
