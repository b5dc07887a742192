#include "ops/geometry/geometry.h"
#include "steps/step.h"

static const char *const angle_names[] = {"90", "180", "270", NULL};
static const enum orientation turns[] = {ORIENT_TURN_90, ORIENT_TURN_180, ORIENT_TURN_270};

static bool plan_rotate(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_orientation(plan, turns[step->args[0].choice], error);
}

const struct step_kind rotate_step = {
    .name = "rotate",
    .summary = "turn clockwise",
    .definition = "Turns the picture clockwise, without changing any pixel. At 90 degrees the left "
                  "column becomes the top row; at 90 and 270, width and height change places.",
    .params = {{.type = PARAM_CHOICE, .choices = angle_names, .required = true, .help = "degrees"}},
    .takes_float = true,
    .examples = {"rotate=90", "rotate=180", "rotate=270"},
    .plan = plan_rotate,
    .only_moves_pixels = always_moves_pixels,
};
