#include "ops/point/flatten.h"
#include "steps/step.h"

static bool plan_rgb(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_flatten_on_white(plan, true, error);
}

const struct step_kind rgb_step = {
    .name = "rgb",
    .summary = "make three channels of any layout",
    .definition =
        "Gray is repeated as red, green and blue, and an image with alpha is put on white, "
        "as flatten does. The depth is kept, and RGB stays as it is.",
    .takes_float = true,
    .examples = {"rgb"},
    .plan = plan_rgb,
};
