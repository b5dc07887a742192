#include "ops/point/levels.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"
#include "steps/step.h"
#include "steps/syntax.h"

enum { ARG_RANGE, ARG_GAMMA };

static bool prepare_levels(struct step *step, cuimg_error *error) {
    struct bounds *range = step->prepared = allocate(1, sizeof *range, error);
    if (!range)
        return false;
    const char *text = step->args[ARG_RANGE].text;
    if (!parse_range(text, range) || range->low >= range->high)
        return fail(error, CUIMG_ERROR_USAGE,
                    "the value must be LOW..HIGH with LOW below HIGH, such as 100..4000, not "
                    "'%.200s'",
                    text);
    /* Leaves room to widen the counts to 16 bits. */
    const double largest = FLT_MAX / (4 << 16);
    return (fmax(-range->low, range->high) <= largest && range->high - range->low >= FLT_MIN) ||
           fail(error, CUIMG_ERROR_USAGE, "%.200s is too wide or too narrow for float32", text);
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct bounds *range = step->prepared;
    const double white = plan->out.layout.white;
    if (!plan_levels(plan, range->low * white / plan->counts_white,
                     range->high * white / plan->counts_white, step->args[ARG_GAMMA].number, error))
        return false;
    plan->stretched = plan->out.layout.type == SAMPLE_F32;
    return true;
}

const struct step_kind levels_step = {
    .name = "levels",
    .summary = "set black, white and gamma",
    .definition =
        "Each colour sample x becomes white ((x - LOW) / (HIGH - LOW)) ^ (1 / G), within 1. LOW "
        "and HIGH are in the image's own counts, or the values of floats. Integers are clamped. "
        "Floats are not, and below LOW their curve is mirrored. Alpha is kept.",
    .params = {[ARG_RANGE] = {.placeholder = "LOW..HIGH",
                              .type = PARAM_TEXT,
                              .required = true,
                              .help = "the samples that become black and white"},
               [ARG_GAMMA] = {.key = "gamma",
                              .placeholder = "G",
                              .type = PARAM_REAL,
                              .min = 0.1,
                              .max = 10,
                              .preset = "1",
                              .help = "above 1, brightens the tones between"}},
    .takes_float = true,
    .examples = {"levels=10..200", "levels=0.25..300:gamma=2.2"},
    .prepare = prepare_levels,
    .plan = plan_step,
};
