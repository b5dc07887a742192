#include "ops/geometry/geometry.h"
#include "steps/step.h"

static const char *const direction_names[] = {"h", "v", NULL};
static const enum orientation flips[] = {ORIENT_FLIP_H, ORIENT_FLIP_V};

static bool plan_flip(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_orientation(plan, flips[step->args[0].choice], error);
}

const struct step_kind flip_step = {
    .name = "flip",
    .summary = "mirror",
    .definition = "Reverses the order of the columns (h) or of the rows (v), without changing any "
                  "pixel.",
    .params = {{.type = PARAM_CHOICE,
                .choices = direction_names,
                .required = true,
                .help = "left for right, or top for bottom"}},
    .takes_float = true,
    .examples = {"flip=h", "flip=v"},
    .plan = plan_flip,
    .only_moves_pixels = always_moves_pixels,
};
