#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "ops/geometry/canvas.h"
#include "ops/product/resize.h"
#include "steps/step.h"
#include "steps/syntax.h"

enum { VALUE, AREA, ASPECT };
enum placing { CENTRED, AT_OFFSET, CENTRED_SQUARE, AT_RANDOM };

struct crop {
    enum placing placing;
    struct rectangle area;
    struct bounds share, aspect; /* of a random one */
};

static bool parse_value(const char *text, struct crop *crop) {
    const char *rest = text;
    bool placed;
    if (strcmp(text, "random") == 0) {
        crop->placing = AT_RANDOM;
    } else if (take_pixels(&rest, 1, &crop->area.width) && !*rest) {
        crop->area.height = crop->area.width;
        crop->placing = CENTRED_SQUARE;
    } else if (parse_area(text, &crop->area, &placed)) {
        crop->placing = placed ? AT_OFFSET : CENTRED;
    } else {
        return false;
    }
    return true;
}

static bool parse_bounds(const struct step *step, int key, struct bounds *range,
                         cuimg_error *error) {
    const struct param *param = &step->kind->params[key];
    return (parse_range(step->args[key].text, range) && param->min <= range->low &&
            range->low <= range->high && range->high <= param->max) ||
           fail(error, CUIMG_ERROR_USAGE,
                "%s must be a rising range within %g to %g, such as %s, not '%.200s'", param->key,
                param->min, param->max, param->preset, step->args[key].text);
}

static bool prepare_crop(struct step *step, cuimg_error *error) {
    struct crop *crop = step->prepared = allocate_zeroed(1, sizeof *crop, error);
    if (!crop)
        return false;
    if (!parse_value(step->args[VALUE].text, crop))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the value must be random, or N, WxH or WxH+X+Y in whole pixels, such as "
                    "640x480+10+20, with sides from 1 to %" PRId64 ", not '%.200s'",
                    MAX_SIDE, step->args[VALUE].text);
    if (crop->placing != AT_RANDOM && (step->args[AREA].given || step->args[ASPECT].given))
        return fail(error, CUIMG_ERROR_USAGE, "area and aspect belong to crop=random");
    return parse_bounds(step, AREA, &crop->share, error) &&
           parse_bounds(step, ASPECT, &crop->aspect, error);
}

/* low (high / low)^fraction. Unlike pow(), square roots give the same bits on every machine. */
static double geometric_blend(struct bounds range, double fraction) {
    double result = range.low, root = range.high / range.low;
    for (int bit = 0; bit < FLT_MANT_DIG; bit++) {
        root = sqrt(root);
        fraction *= 2;
        if (fraction >= 1) {
            result *= root;
            fraction -= 1;
        }
    }
    return result;
}

static int64_t random_offset(struct plan *plan, int64_t room) {
    return (int64_t)(plan_random(plan) * (double)(room + 1));
}

/* torchvision's RandomResizedCrop.get_params. */
static struct rectangle random_rectangle(const struct crop *crop, struct plan *plan) {
    enum { ATTEMPTS = 10 };
    const struct shape in = plan->out;
    const double width = (double)in.width, height = (double)in.height;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const struct bounds share = crop->share;
        const double pixels =
            width * height * (share.low + (share.high - share.low) * plan_random(plan));
        const double aspect = geometric_blend(crop->aspect, plan_random(plan));
        struct rectangle area = {0, 0, llrint(sqrt(pixels * aspect)),
                                 llrint(sqrt(pixels / aspect))};
        if (area.width > 0 && area.height > 0 && lies_inside(area, in)) {
            area.y = random_offset(plan, in.height - area.height);
            area.x = random_offset(plan, in.width - area.width);
            return area;
        }
    }
    return centred_rectangle(in, clamp64(llrint(height * crop->aspect.high), 1, in.width),
                             clamp64(llrint(width / crop->aspect.low), 1, in.height));
}

/* torchvision's CenterCrop. */
static bool plan_square(struct plan *plan, int64_t side, cuimg_error *error) {
    const int64_t width = min64(side, plan->out.width), height = min64(side, plan->out.height);
    const struct rectangle area = {llrint((double)(plan->out.width - width) / 2),
                                   llrint((double)(plan->out.height - height) / 2), width, height};
    const struct rectangle canvas = {(side - width) / 2, (side - height) / 2, side, side};
    return plan_crop_of_resize(plan, area, error) &&
           (min64(width, height) == side || plan_pad(plan, canvas, &(struct surround){0}, error));
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct crop *crop = step->prepared;
    struct rectangle area = crop->area;
    if (crop->placing == CENTRED_SQUARE)
        return plan_square(plan, area.width, error);
    if (crop->placing == CENTRED)
        area = centred_rectangle(plan->out, area.width, area.height);
    else if (crop->placing == AT_RANDOM)
        area = random_rectangle(crop, plan);
    return plan_crop_of_resize(plan, area, error);
}

static bool is_placed_at_random(const struct step *step) {
    return ((const struct crop *)step->prepared)->placing == AT_RANDOM;
}

const struct step_kind crop_step = {
    .name = "crop",
    .summary = "cut out a rectangle",
    .definition =
        "Keeps W by H pixels, from column X and row Y on, counted from 0 at the top left. Without "
        "an offset the rectangle is centred: X is (width - W) / 2 and Y is (height - H) / 2, both "
        "rounded down. An image that does not hold the whole rectangle is an error. N is "
        "torchvision's CenterCrop(N): a square whose offsets round half to even, filled out with "
        "zeros where the image is smaller. random draws the rectangle from the seed, distributed "
        "as in torchvision's RandomResizedCrop; put resize after it.",
    .params = {[VALUE] = {.placeholder = "WxH[+X+Y]|N|random",
                          .type = PARAM_TEXT,
                          .required = true,
                          .help = "the size, and the offset of the top left corner"},
               [AREA] = {.key = "area",
                         .placeholder = "LOW..HIGH",
                         .type = PARAM_TEXT,
                         .max = 1,
                         .preset = "0.08..1",
                         .help = "the share of the picture that a random crop keeps"},
               [ASPECT] = {.key = "aspect",
                           .placeholder = "LOW..HIGH",
                           .type = PARAM_TEXT,
                           .min = 1e-3,
                           .max = 1e3,
                           .preset = "0.75..1.333",
                           .help = "its width over its height"}},
    .takes_float = true,
    .examples = {"crop=100x60", "crop=61x3+7+1", "crop=1x1", "crop=random"},
    .prepare = prepare_crop,
    .plan = plan_step,
    .only_moves_pixels = always,
    .is_random = is_placed_at_random,
};
