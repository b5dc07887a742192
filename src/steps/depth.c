#include "ops/point/depth.h"
#include "steps/step.h"

/* In the order of enum sample_type. */
static const char *const depth_names[] = {"8", "16", "float", NULL};

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_depth(plan, (enum sample_type)step->args[0].choice, error);
}

const struct step_kind depth_step = {
    .name = "depth",
    .summary = "change the sample type",
    .definition =
        "Multiplies every sample, alpha too, by the new white over the old. White is 255, "
        "65535 or 1.0, or the maxval of a PNM input. An integer result is the nearest to "
        "the exact product, halves up, and floats are first clamped to 0 to 1. A float "
        "result is the nearest float32.",
    .params = {{.type = PARAM_CHOICE,
                .choices = depth_names,
                .required = true,
                .help = "bits of an integer sample, or float32"}},
    .takes_float = true,
    .examples = {"depth=16", "depth=8", "depth=float", "depth=float,depth=8",
                 "depth=float,depth=16"},
    .plan = plan_step,
};
