#include "ops/point/tone.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_spectrum(plan, error);
}

const struct step_kind spectrum_step = {
    .name = "spectrum",
    .summary = "show coefficients as a picture",
    .definition =
        "With white as 1, each colour sample x becomes 255 log1p(255 |x|) / log1p(255 m), "
        "within 1, in an 8-bit image; m is the largest |x| of all colour samples. An "
        "image of zeros is black. Alpha is kept as depth=8 keeps it; since dct "
        "transforms alpha too, put flatten before dct to see every coefficient.",
    .takes_float = true,
    .examples = {"spectrum"},
    .plan = plan_step,
};
