#include <inttypes.h>

#include "core/memory.h"
#include "steps/step.h"
#include "steps/syntax.h"

struct crop {
    struct rectangle area;
    bool placed;
};

static bool prepare_crop(struct step *step, cuimg_error *error) {
    struct crop *crop = step->prepared = allocate_zeroed(1, sizeof *crop, error);
    if (!crop)
        return false;
    return parse_area(step->args[0].text, &crop->area, &crop->placed) ||
           fail(error, CUIMG_ERROR_USAGE,
                "the value must be WxH or WxH+X+Y in whole pixels, such as 640x480+10+20, with "
                "sides from 1 to %" PRId64 ", not '%.200s'",
                MAX_SIDE, step->args[0].text);
}

static bool plan_crop_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct crop *crop = step->prepared;
    const struct rectangle area = crop->area;
    return plan_crop(
        plan, !crop->placed ? centred_rectangle(plan->out, area.width, area.height) : area, error);
}

const struct step_kind crop_step = {
    .name = "crop",
    .summary = "cut out a rectangle",
    .definition = "Keeps W by H pixels, from column X and row Y on, counted from 0 at the top "
                  "left. Without an offset the rectangle is centred: X is (width - W) / 2 and Y is "
                  "(height - H) / 2, both rounded down. An image that does not hold the whole "
                  "rectangle is an error.",
    .params = {{.placeholder = "WxH[+X+Y]",
                .type = PARAM_TEXT,
                .required = true,
                .help = "the size, and the offset of the top left corner"}},
    .takes_float = true,
    .examples = {"crop=100x60", "crop=61x3+7+1", "crop=1x1"},
    .prepare = prepare_crop,
    .plan = plan_crop_step,
    .only_moves_pixels = always_moves_pixels,
};
