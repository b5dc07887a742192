#include "ops/point/srgb.h"

#include "steps/step.h"

static bool prepare_srgb(struct step *step, cuimg_error *error) {
    step->prepared = colour_cache_create(error);
    return step->prepared;
}

static void release_srgb(struct step *step) {
    colour_cache_clear(step->prepared);
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_srgb(plan, step->prepared, error);
}

const struct step_kind srgb_step = {
    .name = "srgb",
    .summary = "convert the colours to sRGB",
    .definition =
        "Converts from the file's colour description, as Little CMS does with the perceptual "
        "intent: within 1 for a profile of curves and a matrix, and within 1 delta E for one of "
        "tables. The result has no description, which means sRGB, and a picture that had none "
        "stays as it is. Gray stays gray, and alpha is kept. Integers are clamped. Floats are not, "
        "except as they enter a profile of tables, which ends at 0 and 1. HDR is refused.",
    .takes_float = true,
    .reads_colours = true,
    .examples = {"srgb"},
    .prepare = prepare_srgb,
    .release = release_srgb,
    .plan = plan_step,
    .keeps_bilevel = always, /* where it does not, planning says so */
};
