#include "steps/surround.h"

enum { ARG_DEGREES, ARG_EXPAND = FIRST_OWN_ARG };

static const char *const expand_names[] = {"no", "yes", NULL};

static bool turns_exactly(const struct step *step) {
    const double degrees = step->args[ARG_DEGREES].number;
    const struct argument *expand = &step->args[ARG_EXPAND];
    return fmod(degrees, expand->given && !expand->choice ? 180 : 90) == 0;
}

static int64_t side_around(double a, double b) {
    const double rounding_error = 1e-6;
    return (int64_t)ceil(fabs(a) + fabs(b) - rounding_error);
}

static bool plan_rotate(const struct step *step, struct plan *plan, cuimg_error *error) {
    static const enum orientation turns[] = {ORIENT_KEEP, ORIENT_TURN_90, ORIENT_TURN_180,
                                             ORIENT_TURN_270};
    const double degrees = step->args[ARG_DEGREES].number;
    if (turns_exactly(step))
        return plan_orientation(plan, turns[(unsigned)(int)(degrees / 90) % 4], error);
    const double c = cos(degrees * M_PI / 180), s = sin(degrees * M_PI / 180);
    const double width = (double)plan->out.width, height = (double)plan->out.height;
    const bool expand = step->args[ARG_EXPAND].choice;
    const int64_t new_width = expand ? side_around(c * width, s * height) : plan->out.width;
    const int64_t new_height = expand ? side_around(s * width, c * height) : plan->out.height;
    const struct position from = {(width - 1) / 2, (height - 1) / 2};
    const struct position to = {(double)(new_width - 1) / 2, (double)(new_height - 1) / 2};
    const struct homography turn = {{{c, -s, to.x - c * from.x + s * from.y},
                                     {s, c, to.y - s * from.x - c * from.y},
                                     {0, 0, 1}}};
    return plan_warping_step(step, plan, &turn, new_width, new_height, error);
}

const struct step_kind rotate_step = {
    .name = "rotate",
    .summary = "turn clockwise",
    .definition =
        "Turns the picture clockwise about its centre. A multiple of 90 degrees changes no pixel: "
        "at 90 the left column becomes the top row, and width and height change places unless "
        "expand=no is given. Any other angle is resampled as by warp, on a canvas of the picture's "
        "size, or with expand=yes on the smallest that holds all of it. The corners are filled as "
        "by pad.",
    .params = {[ARG_DEGREES] = {.placeholder = "DEGREES",
                                .type = PARAM_REAL,
                                .min = -360,
                                .max = 360,
                                .required = true,
                                .help = "the angle, which is anticlockwise if negative"},
               SURROUND_PARAMS,
               WARP_FILTER_PARAM,
               [ARG_EXPAND] = {.key = "expand",
                               .type = PARAM_CHOICE,
                               .choices = expand_names,
                               .help = "whether the canvas grows to keep the corners"}},
    .takes_float = true,
    .takes_labels = true,
    .examples = {"rotate=90", "rotate=180", "rotate=270", "rotate=1.5:value=1",
                 "rotate=-130:filter=nearest:border=mirror",
                 "resize=200x136:filter=nearest,rotate=3"},
    .prepare = check_surround,
    .plan = plan_rotate,
    .only_moves_pixels = turns_exactly,
    .keeps_bilevel = warps_black_and_white,
};
