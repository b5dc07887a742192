#include "steps/step.h"

static bool plan_copy(const struct step *step, struct plan *plan, cuimg_error *error) {
    return true;
}

const struct step_kind copy_step = {
    .name = "copy",
    .summary = "the same pixels",
    .definition = "Changes nothing, and so converts between formats.",
    .takes_float = true,
    .examples = {"copy"},
    .plan = plan_copy,
    .only_moves_pixels = always_moves_pixels,
};
