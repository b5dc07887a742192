#include "ops/point/tone.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_invert(plan, error);
}

const struct step_kind invert_step = {
    .name = "invert",
    .summary = "make a negative",
    .definition = "Each colour sample x becomes white - x. Alpha is kept.",
    .takes_float = true,
    .examples = {"invert"},
    .plan = plan_step,
};
