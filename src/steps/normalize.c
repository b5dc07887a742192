#include "kernels/ops/histogram/histogram.h"
#include "ops/point/pixel_map.h"
#include "ops/point/ramp.h"
#include "steps/step.h"

static bool plan_normalize(const struct step *step, struct plan *plan, cuimg_error *error) {
    const uint32_t billionths = billionths_of_percent(step->args[0].number);
    return plan->out.layout.type == SAMPLE_F32 ? plan_normalising_map(plan, billionths, error)
                                               : plan_normalising_ramp(plan, billionths, error);
}

const struct step_kind normalize_step = {
    .name = "normalize",
    .summary = "stretch the contrast",
    .definition =
        "Sorts the n colour samples of all pixels whose alpha is not 0, the channels together. "
        "With k = floor(P (n - 1) / 100), low is the sample k places from the bottom and high the "
        "one k places from the top. Each colour sample x becomes (x - low) white / (high - low), "
        "rounded to nearest and clamped if it is an integer; for floats white is 1. If low equals "
        "high, or no pixel is visible, nothing changes. Alpha is kept.",
    .params = {{.placeholder = "P",
                .type = PARAM_REAL,
                .max = 50,
                .preset = "0",
                .help = "the percentage of samples to clip at each end"}},
    .takes_float = true,
    .examples = {"normalize=1", "normalize", "normalize=49.5"},
    .plan = plan_normalize,
};
