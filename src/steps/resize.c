#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/number.h"
#include "ops/product/resize.h"
#include "steps/step.h"
#include "steps/syntax.h"

enum { SIZE, FILTER, FIT, ENLARGE };
enum fit { FIT_STRETCH, FIT_INSIDE, FIT_COVER, FIT_SHORT };

struct size {
    int64_t width, height;
};

/* A side that was not given is 0, and so is the percentage. */
struct target {
    struct size size;
    double percent;
};

static bool take_optional_side(const char **text, int64_t *side) {
    return !isdigit((unsigned char)**text) || take_pixels(text, 1, side);
}

static bool parse_target(const char *text, enum fit fit, struct target *target) {
    struct size *size = &target->size;
    const char *rest = parse_number(text, &target->percent);
    if (rest && strcmp(rest, "%") == 0)
        return target->percent > 0 && fit != FIT_SHORT;
    target->percent = 0;
    if (!take_optional_side(&text, &size->width))
        return false;
    if (!*text) {
        size->height = size->width;
        return fit != FIT_STRETCH;
    }
    return fit != FIT_SHORT && tolower((unsigned char)*text++) == 'x' &&
           take_optional_side(&text, &size->height) && !*text && (size->width || size->height);
}

static bool prepare_resize(struct step *step, cuimg_error *error) {
    const char *text = step->args[SIZE].text;
    const enum fit fit = (enum fit)step->args[FIT].choice;
    struct target *target = step->prepared = allocate_zeroed(1, sizeof *target, error);
    if (!target || parse_target(text, fit, target))
        return target != NULL;
    if (fit == FIT_SHORT)
        return fail(error, CUIMG_ERROR_USAGE,
                    "with fit=short the size is one number above 0, such as 256, not '%.200s'",
                    text);
    return fail(error, CUIMG_ERROR_USAGE,
                "the size must be above 0 and look like 640x480, 640x, x480, 50%% or "
                "256:fit=short, not '%.200s'",
                text);
}

static int64_t percent_of(int64_t side, double percent) {
    /* A percentage such as 64.1 is not exact in binary, and must not round a half down. */
    const double exact = (double)side * percent / 100 * (1 + 0x1p-50);
    return max64((int64_t)fmin(exact + 0.5, 0x1p62), 1);
}

/* side * to / from, rounded. */
static int64_t scaled_side(int64_t side, int64_t to, int64_t from) {
    return max64((side * to + from / 2) / from, 1);
}

static struct size resized_size(struct shape in, const struct target *target, enum fit fit) {
    const struct size box = target->size;
    if (target->percent > 0)
        return (struct size){percent_of(in.width, target->percent),
                             percent_of(in.height, target->percent)};
    if (fit == FIT_SHORT) /* rounding down, as torchvision does */
        return in.width <= in.height ? (struct size){box.width, box.width * in.height / in.width}
                                     : (struct size){box.width * in.width / in.height, box.width};
    bool by_width = box.width > 0;
    if (box.width && box.height) {
        if (fit == FIT_STRETCH)
            return box;
        const bool wider_than_box = in.width * box.height > box.width * in.height;
        by_width = wider_than_box == (fit == FIT_INSIDE);
    }
    return by_width ? (struct size){box.width, scaled_side(in.height, box.width, in.width)}
                    : (struct size){scaled_side(in.width, box.height, in.height), box.height};
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct target *target = step->prepared;
    const enum fit fit = (enum fit)step->args[FIT].choice;
    struct shape resized = plan->out;
    const struct size size = resized_size(plan->out, target, fit);
    const bool enlarges = step->args[ENLARGE].choice == 0;
    resized.width = enlarges ? size.width : min64(size.width, resized.width);
    resized.height = enlarges ? size.height : min64(size.height, resized.height);
    const bool crops = fit == FIT_COVER && target->size.width && target->size.height;
    const struct size most = crops ? target->size : size;
    const struct rectangle kept = centred_rectangle(resized, min64(most.width, resized.width),
                                                    min64(most.height, resized.height));
    const enum resize_filter filter =
        plan->labels ? RESIZE_NEAREST : (enum resize_filter)step->args[FILTER].choice;
    return plan_resize(plan, filter, resized.width, resized.height, kept, error);
}

static bool is_nearest(const struct step *step) {
    return step->args[FILTER].choice == RESIZE_NEAREST;
}

static const char *const FILTER_NAMES[] = {"lanczos", "bicubic", "bilinear",
                                           "box",     "nearest", NULL};
static const char *const FIT_NAMES[] = {"stretch", "inside", "cover", "short", NULL};
static const char *const ENLARGE_NAMES[] = {"yes", "no", NULL};

const struct step_kind resize_step = {
    .name = "resize",
    .summary = "change the size, antialiased",
    .definition =
        "A side that is derived rounds to nearest, and is at least 1; with fit=short it rounds "
        "down, as in torchvision's Resize(N). An 8-bit result has the very pixels of Pillow 13's "
        "Image.resize, up to a 4,096-fold shrink, where Pillow's weights stop summing to one. Any "
        "other result uses the same taps, and is within 1 of the exact value. Colour is weighted "
        "by alpha. Class labels are always resampled by nearest.",
    .params =
        {
            [SIZE] = {.placeholder = "WxH|Wx|xH|N%|N",
                      .type = PARAM_TEXT,
                      .required = true,
                      .help = "the new size; one side alone keeps the aspect, and N needs a fit"},
            [FILTER] = {.key = "filter",
                        .type = PARAM_CHOICE,
                        .choices = FILTER_NAMES,
                        .preset = "lanczos",
                        .help = "the resampling filter"},
            [FIT] = {.key = "fit",
                     .type = PARAM_CHOICE,
                     .choices = FIT_NAMES,
                     .preset = "stretch",
                     .help = "take that size, fit within it, fill it and crop the middle, or make "
                             "the short side N"},
            [ENLARGE] = {.key = "enlarge",
                         .type = PARAM_CHOICE,
                         .choices = ENLARGE_NAMES,
                         .preset = "yes",
                         .help = "whether a side may grow"},
        },
    .takes_float = true,
    .takes_labels = true,
    .examples = {"resize=50%", "resize=27.5%:filter=bicubic", "resize=130%:filter=bilinear",
                 "resize=3x2:filter=box", "resize=22%:filter=box", "resize=140%:filter=box",
                 "resize=40x40:fit=cover", "resize=70%:filter=nearest", "resize=115%",
                 "resize=110%:filter=bicubic", "resize=16:fit=short:filter=bilinear,crop=12"},
    .prepare = prepare_resize,
    .plan = plan_step,
    .only_moves_pixels = is_nearest,
};
