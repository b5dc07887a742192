#include "ops/product/gaussian.h"
#include "steps/step.h"

enum { AMOUNT, SIGMA };
enum { MAX_AMOUNT = 100 };

static bool plan_sharpen(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct product_form form = {.out = plan->out.layout,
                                      .sharpening = (float)step->args[AMOUNT].number};
    return form.sharpening == 0 || plan_gaussian(plan, step->args[SIGMA].number, form, error);
}

const struct step_kind sharpen_step = {
    .name = "sharpen",
    .summary = "unsharp mask",
    .definition = "Each colour sample x becomes x + AMOUNT (x - b), where b is the unrounded "
                  "Gaussian average of its channel, with the weights and the border of blur. Alpha "
                  "is copied, and does not weight b. Results differ by at most 1 from the exact "
                  "value, rounded and clamped.",
    .params = {[AMOUNT] = {.placeholder = "AMOUNT",
                           .type = PARAM_REAL,
                           .max = MAX_AMOUNT,
                           .preset = "1",
                           .help = "how much of the detail to add"},
               [SIGMA] = {.key = "sigma",
                          .placeholder = "S",
                          .type = PARAM_REAL,
                          .min = MIN_SIGMA,
                          .max = MAX_SIGMA,
                          .preset = "1",
                          .help = "the size of that detail, in pixels"}},
    .examples = {"sharpen", "sharpen=40:sigma=2.5", "sharpen=0.5:sigma=17"},
    .plan = plan_sharpen,
};
