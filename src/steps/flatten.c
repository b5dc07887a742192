#include "ops/point/flatten.h"
#include "core/memory.h"
#include "steps/step.h"
#include "steps/syntax.h"

static bool prepare_flatten(struct step *step, cuimg_error *error) {
    step->prepared = allocate(RGB_CHANNELS, 1, error);
    return step->prepared && parse_colour(step->args[0].text, step->prepared, error);
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const uint8_t *rgb = step->prepared;
    return !has_alpha(plan->out.layout.channels) || plan_flatten(plan, rgb, !is_gray(rgb), error);
}

const struct step_kind flatten_step = {
    .name = "flatten",
    .summary = "remove alpha, over a background",
    .definition =
        "A colour sample c with alpha a, over the background's b, becomes (c a + b (white "
        "- a)) / white, rounded to nearest, and alpha is dropped. Gray+alpha becomes gray "
        "on a gray background, and RGB on any other. An image without alpha stays as it "
        "is.",
    .params = {{.placeholder = "RRGGBB",
                .type = PARAM_TEXT,
                .preset = "ffffff",
                .help = "the background's colour, in hexadecimal"}},
    .takes_float = true,
    .examples = {"flatten", "flatten=1080f0"},
    .prepare = prepare_flatten,
    .plan = plan_step,
};
