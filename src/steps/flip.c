#include "ops/geometry/geometry.h"
#include "steps/step.h"

enum { DIRECTION, CHANCE };

static const char *const direction_names[] = {"h", "v", NULL};
static const enum orientation flips[] = {ORIENT_FLIP_H, ORIENT_FLIP_V};

static bool plan_flip(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_random(plan) >= step->args[CHANCE].number ||
           plan_orientation(plan, flips[step->args[DIRECTION].choice], error);
}

static bool is_left_to_chance(const struct step *step) {
    return step->args[CHANCE].number > 0 && step->args[CHANCE].number < 1;
}

const struct step_kind flip_step = {
    .name = "flip",
    .summary = "mirror",
    .definition = "Reverses the order of the columns (h) or of the rows (v), without changing any "
                  "pixel.",
    .params = {[DIRECTION] = {.type = PARAM_CHOICE,
                              .choices = direction_names,
                              .required = true,
                              .help = "left for right, or top for bottom"},
               [CHANCE] = {.key = "chance",
                           .placeholder = "P",
                           .type = PARAM_REAL,
                           .max = 1,
                           .preset = "1",
                           .help =
                               "the probability that a picture is flipped, drawn from the seed"}},
    .takes_float = true,
    .examples = {"flip=h", "flip=v"},
    .plan = plan_flip,
    .only_moves_pixels = always,
    .is_random = is_left_to_chance,
};
