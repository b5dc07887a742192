#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/number.h"
#include "ops/geometry/geometry.h"
#include "ops/product/resample.h"
#include "ops/product/resize_filters.h"
#include "steps/step.h"

enum { SIZE, FILTER, FIT };
enum fit { FIT_STRETCH, FIT_INSIDE, FIT_COVER };

/* Beyond this shrink, weights of 22 bits no longer sum to one. */
enum { MAX_FIXED_POINT_SHRINK = 4096 };

/* Beyond this one, few tiles would be left to share a product of both sides at once. */
enum { MAX_JOINT_SHRINK = 128, LEAST_FIRST_SHRINK = 8 };

struct size {
    int64_t width, height;
};

/* A side that was not given is 0, and so is the percentage. */
struct target {
    struct size size;
    double percent;
};

/* Returns what follows the side, which may be absent, or NULL. */
static const char *parse_side(const char *text, int64_t *side) {
    const size_t digits = strspn(text, "0123456789");
    *side = digits ? strtoll(text, NULL, 10) : 0;
    return !digits || (*side >= 1 && *side <= MAX_SIDE) ? text + digits : NULL;
}

static bool parse_target(const char *text, struct target *target) {
    const char *rest = parse_number(text, &target->percent);
    if (rest && strcmp(rest, "%") == 0)
        return target->percent > 0;
    target->percent = 0;
    rest = parse_side(text, &target->size.width);
    if (!rest || (*rest != 'x' && *rest != 'X'))
        return false;
    rest = parse_side(rest + 1, &target->size.height);
    return rest && !*rest && (target->size.width || target->size.height);
}

static bool prepare_resize(struct step *step, cuimg_error *error) {
    struct target *target = step->prepared = allocate_zeroed(1, sizeof *target, error);
    if (!target)
        return false;
    if (!parse_target(step->args[SIZE].text, target))
        return fail(error, CUIMG_ERROR_USAGE,
                    "the size must be above 0 and look like 640x480, 640x, x480 or 50%%, not "
                    "'%.200s'",
                    step->args[SIZE].text);
    return true;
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

static bool plan_nearest(struct plan *plan, struct size out, cuimg_error *error) {
    int32_t *columns = nearest_indices(plan->out.width, out.width, error);
    int32_t *rows = columns ? nearest_indices(plan->out.height, out.height, error) : NULL;
    const bool ok = rows && plan_gather(plan, columns, out.width, rows, out.height, error);
    free(columns);
    free(rows);
    return ok;
}

static bool suits_fixed_point(struct shape in, struct size out) {
    return in.layout.type == SAMPLE_U8 && in.layout.white == full_white(SAMPLE_U8) &&
           in.width <= MAX_FIXED_POINT_SHRINK * out.width &&
           in.height <= MAX_FIXED_POINT_SHRINK * out.height;
}

static bool plan_in_float(struct plan *plan, const struct band_matrix *left,
                          const struct band_matrix *right, cuimg_error *error) {
    const struct product_form form = average_form(plan->out.layout);
    /* Negative taps can cancel a sum of alpha further than floats between the sides would bear. */
    if (!left || !right || form.alpha != ALPHA_UNWEIGHTED ||
        plan->out.height <= MAX_JOINT_SHRINK * left->outputs)
        return plan_banded_product(plan, left, right, form, error);
    /* Rows are the easier to share out, so they go first where that leaves a small image. */
    const struct matrix_pair down = {.left = left}, across = {.right = right};
    return LEAST_FIRST_SHRINK * right->outputs <= plan->out.width
               ? plan_two_products(plan, across, down, form, error)
               : plan_two_products(plan, down, across, form, error);
}

/* Makes only the middle `kept_width` columns, where that takes no extra pass. */
static bool plan_filtered(struct plan *plan, struct size out, int64_t kept_width,
                          enum resize_filter filter, cuimg_error *error) {
    const struct shape in = plan->out;
    struct band_matrix rows = {0}, columns = {0}, kept_columns;
    const struct band_matrix *left = out.height != in.height ? &rows : NULL, *right = NULL;
    bool ok = !left || resize_matrix(&rows, filter, in.height, out.height, error);
    if (ok && out.width != in.width) {
        ok = resize_matrix(&columns, filter, in.width, out.width, error);
        kept_columns = columns;
        kept_columns.outputs = kept_width;
        kept_columns.bands = ok ? columns.bands + (out.width - kept_width) / 2 : NULL;
        right = &kept_columns;
    }
    ok = ok && (suits_fixed_point(in, out) ? plan_resample(plan, left, right, error)
                                           : plan_in_float(plan, left, right, error));
    band_matrix_free(&rows);
    band_matrix_free(&columns);
    return ok;
}

static bool plan_scaling(struct plan *plan, struct size out, int64_t kept_width,
                         enum resize_filter filter, cuimg_error *error) {
    const struct shape in = plan->out;
    if (out.width == in.width && out.height == in.height)
        return true;
    plan->scale_x *= (double)out.width / (double)in.width;
    plan->scale_y *= (double)out.height / (double)in.height;
    return check_dimensions(out.width, out.height, plan->max_pixels, error) &&
           (filter == RESIZE_NEAREST ? plan_nearest(plan, out, error)
                                     : plan_filtered(plan, out, kept_width, filter, error));
}

static bool plan_resize(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct target *target = step->prepared;
    const enum fit fit = (enum fit)step->args[FIT].choice;
    const struct size resized = resized_size(plan->out, target, fit);
    const bool crops = fit == FIT_COVER && target->size.width && target->size.height;
    const struct size kept = crops ? target->size : resized;
    return plan_scaling(plan, resized, kept.width, (enum resize_filter)step->args[FILTER].choice,
                        error) &&
           plan_crop(plan, centred_rectangle(plan->out, kept.width, kept.height), error);
}

static bool is_nearest(const struct step *step) {
    return step->args[FILTER].choice == RESIZE_NEAREST;
}

static const char *const FILTER_NAMES[] = {"lanczos", "bicubic", "bilinear",
                                           "box",     "nearest", NULL};
static const char *const FIT_NAMES[] = {"stretch", "inside", "cover", NULL};

const struct step_kind resize_step = {
    .name = "resize",
    .summary = "change the size, antialiased",
    .definition =
        "A side that is derived rounds to nearest, and is at least 1. An 8-bit result has the very "
        "pixels of Pillow 12's Image.resize, up to a 4,096-fold shrink, where Pillow's weights "
        "stop "
        "summing to one. Any other result uses the same taps, and is within 1 of the exact value. "
        "Colour is weighted by alpha.",
    .params =
        {
            [SIZE] = {.placeholder = "WxH|Wx|xH|N%",
                      .type = PARAM_TEXT,
                      .required = true,
                      .help = "the new size; one side alone keeps the aspect"},
            [FILTER] = {.key = "filter",
                        .type = PARAM_CHOICE,
                        .choices = FILTER_NAMES,
                        .preset = "lanczos",
                        .help = "the resampling filter"},
            [FIT] = {.key = "fit",
                     .type = PARAM_CHOICE,
                     .choices = FIT_NAMES,
                     .preset = "stretch",
                     .help = "for WxH: take that size, fit within it, or fill it and crop the "
                             "middle"},
        },
    .takes_float = true,
    .examples = {"resize=50%", "resize=27.5%:filter=bicubic", "resize=130%:filter=bilinear",
                 "resize=3x2:filter=box", "resize=22%:filter=box", "resize=140%:filter=box",
                 "resize=40x40:fit=cover", "resize=70%:filter=nearest", "resize=115%",
                 "resize=110%:filter=bicubic"},
    .prepare = prepare_resize,
    .plan = plan_resize,
    .only_moves_pixels = is_nearest,
};
