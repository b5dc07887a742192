#include "steps/step.h"

const struct step_kind copy_step = {
    .name = "copy",
    .summary = "the same pixels",
    .definition = "Changes nothing, and so converts between formats.",
    .takes_float = true,
    .examples = {"copy"},
    .only_moves_pixels = always,
};
