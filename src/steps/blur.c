#include "ops/product/banded.h"
#include "ops/product/gaussian.h"
#include "steps/step.h"

static bool plan_blur(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_gaussian(plan, step->args[0].number, average_form(plan->out.layout), error);
}

const struct step_kind blur_step = {
    .name = "blur",
    .summary = "Gaussian blur",
    .definition = "Averages the pixels up to ceil(4 SIGMA) rows and columns away, with the weight "
                  "exp(-d^2 / (2 SIGMA^2)) at a distance d. Pixels beyond the edge are left out, "
                  "and the sum is divided by the weights that remain. Colour is also weighted by "
                  "alpha, and is 0 where nothing in reach is visible. Integer results differ by at "
                  "most 1 from the exact value, rounded.",
    .params = {{.placeholder = "SIGMA",
                .type = PARAM_REAL,
                .min = MIN_SIGMA,
                .max = MAX_SIGMA,
                .required = true,
                .help = "the standard deviation, in pixels"}},
    .takes_float = true,
    .examples = {"blur=1.7", "blur=0.4", "blur=5.2", "blur=17", "blur=60"},
    .plan = plan_blur,
};
