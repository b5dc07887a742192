#include "ops/product/banded.h"
#include "ops/product/gaussian.h"
#include "steps/step.h"

enum { AMOUNT, SIGMA };
enum { MAX_AMOUNT = 100 };

static bool plan_sharpen(const struct step *step, struct plan *plan, cuimg_error *error) {
    struct product_form form = average_form(plan->out.layout);
    form.sharpening = (float)step->args[AMOUNT].number;
    return form.sharpening == 0 || plan_gaussian(plan, step->args[SIGMA].number, form, error);
}

const struct step_kind sharpen_step = {
    .name = "sharpen",
    .summary = "unsharp mask",
    .definition = "Each colour sample x becomes x + AMOUNT (x - b), where b is the unrounded "
                  "result of blur, and so is weighted by alpha. A pixel with nothing visible in "
                  "reach stays as it is, and alpha is copied. Integer results differ by at most 1 "
                  "from the exact value, rounded and clamped.",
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
    .takes_float = true,
    .examples = {"sharpen", "sharpen=40:sigma=2.5", "sharpen=0.5:sigma=17", "sharpen=9:sigma=45"},
    .plan = plan_sharpen,
};
