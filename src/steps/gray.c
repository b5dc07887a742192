#include "ops/point/gray.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_gray(plan, error);
}

const struct step_kind gray_step = {
    .name = "gray",
    .summary = "colour to gray",
    .definition = "Each pixel becomes (19595 R + 38470 G + 7471 B + 32768) >> 16, which is what "
                  "Pillow's convert(\"L\") gives; floats take the same weights, unrounded. Alpha "
                  "is kept, and gray stays as it is.",
    .takes_float = true,
    .examples = {"gray"},
    .plan = plan_step,
};
