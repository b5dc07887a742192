#include <inttypes.h>

#include "core/memory.h"
#include "steps/surround.h"
#include "steps/syntax.h"

struct pad {
    struct rectangle canvas;
    bool placed;
};

static bool prepare_pad(struct step *step, cuimg_error *error) {
    struct pad *pad = step->prepared = allocate(1, sizeof *pad, error);
    if (!pad)
        return false;
    if (!parse_area(step->args[0].text, &pad->canvas, &pad->placed))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the value must be the canvas, as WxH or WxH+X+Y in whole pixels, such as "
                    "640x480+10+20, not '%.200s'",
                    step->args[0].text);
    return check_surround(step, error);
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct pad *pad = step->prepared;
    const struct shape in = plan->out;
    struct rectangle canvas = pad->canvas;
    if (!pad->placed) {
        canvas.x = max64(canvas.width - in.width, 0) / 2;
        canvas.y = max64(canvas.height - in.height, 0) / 2;
    }
    if (canvas.x + in.width > canvas.width || canvas.y + in.height > canvas.height)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "an image of %" PRId64 "x%" PRId64
                    " does not fit on %.200s; resize or crop it first",
                    in.width, in.height, step->args[0].text);
    struct surround around = {0};
    return plan_surround(step, plan, &around, error) && plan_pad(plan, canvas, &around, error);
}

const struct step_kind pad_step = {
    .name = "pad",
    .summary = "put on a larger canvas",
    .definition =
        "Puts the picture, unchanged, on a canvas of W by H pixels, at column X and row Y. Without "
        "an offset it is centred, rounding down. A picture that does not fit is an error. The "
        "canvas is black, or transparent where there is alpha, unless color, value or border says "
        "otherwise. Gray becomes RGB for a color that is no gray. A letterbox is "
        "resize=640x640:fit=inside,pad=640x640:color=727272.",
    .params = {{.placeholder = "WxH[+X+Y]",
                .type = PARAM_TEXT,
                .required = true,
                .help = "the canvas's size, and the place of the picture's top left corner"},
               SURROUND_PARAMS},
    .takes_float = true,
    .takes_labels = true,
    .examples = {"pad=320x200:color=727272", "pad=140x70+3+2:border=mirror"},
    .prepare = prepare_pad,
    .plan = plan_step,
    .only_moves_pixels = surrounds_with_picture,
    .keeps_bilevel = fills_black_or_white,
};
