/* erode, dilate, open and close, which differ only in the extremes that they take. */
#include "ops/neighbour/morphology.h"

#include "core/memory.h"
#include "steps/step.h"
#include "steps/syntax.h"

static bool is_side(int64_t side) {
    return side % 2 == 1 && side <= MAX_MORPHOLOGY_SIDE;
}

static bool prepare_window(struct step *step, cuimg_error *error) {
    struct rectangle *window = step->prepared = allocate(1, sizeof *window, error);
    if (!window)
        return false;
    const char *text = step->args[0].text;
    return (parse_sides(text, window) && is_side(window->width) && is_side(window->height)) ||
           fail(error, CUIMG_ERROR_USAGE,
                "the value must be N or WxH, with odd sides from 1 to %d, not '%.200s'",
                MAX_MORPHOLOGY_SIDE, text);
}

static bool plan_extreme(const struct step *step, struct plan *plan, enum extreme extreme,
                         cuimg_error *error) {
    const struct rectangle *window = step->prepared;
    if (plan->labels && plan->out.layout.channels > 1)
        return fail(error, CUIMG_ERROR_USAGE,
                    "would mix the channels of different pixels, which are class labels");
    return plan_morphology(plan, extreme, (int)window->width, (int)window->height, error);
}

static bool plan_erode(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_extreme(step, plan, LEAST, error);
}

static bool plan_dilate(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_extreme(step, plan, GREATEST, error);
}

static bool plan_open(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_erode(step, plan, error) && plan_dilate(step, plan, error);
}

static bool plan_close(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_dilate(step, plan, error) && plan_erode(step, plan, error);
}

#define WITH_A_WINDOW                                                                              \
    .params = {{.placeholder = "N|WxH",                                                            \
                .type = PARAM_TEXT,                                                                \
                .required = true,                                                                  \
                .help = "the rectangle, with odd sides up to 1001"}},                              \
    .takes_float = true, .takes_labels = true, .prepare = prepare_window, .keeps_bilevel = always

const struct step_kind erode_step = {
    .name = "erode",
    .summary = "shrink what is bright",
    .definition = "Each sample becomes the least in the rectangle around it, as far as that lies "
                  "in the image. Every channel, alpha too, is treated on its own. Equal to "
                  "OpenCV's erode.",
    WITH_A_WINDOW,
    .examples = {"erode=3", "erode=101x9"},
    .plan = plan_erode,
};

const struct step_kind dilate_step = {
    .name = "dilate",
    .summary = "grow what is bright",
    .definition = "As erode, but each sample becomes the greatest. Equal to OpenCV's dilate.",
    WITH_A_WINDOW,
    .examples = {"dilate=5x55"},
    .plan = plan_dilate,
};

const struct step_kind open_step = {
    .name = "open",
    .summary = "remove bright specks",
    .definition = "erode, and then dilate: whatever is bright and cannot hold the rectangle goes, "
                  "and the rest keeps its size. For dark specks on white paper, use close.",
    WITH_A_WINDOW,
    .examples = {"open=5"},
    .plan = plan_open,
};

const struct step_kind close_step = {
    .name = "close",
    .summary = "remove dark specks",
    .definition = "dilate, and then erode: whatever is dark and cannot hold the rectangle goes, "
                  "and the rest keeps its size.",
    WITH_A_WINDOW,
    .examples = {"close=1x3"},
    .plan = plan_close,
};
