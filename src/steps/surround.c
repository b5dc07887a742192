#include "steps/surround.h"

#include "kernels/common/samples.h"
#include "ops/point/flatten.h"
#include "steps/syntax.h"

/* In the order of enum border. */
const char *const surround_names[] = {"constant", "mirror", "replicate", NULL};

const char *const warp_filter_names[] = {"bilinear", "bicubic", "nearest", NULL};
static const enum warp_filter warp_filters[] = {WARP_BILINEAR, WARP_BICUBIC, WARP_NEAREST};

bool surrounds_with_picture(const struct step *step) {
    return step->args[ARG_BORDER].choice != BORDER_SKIP;
}

bool check_surround(struct step *step, cuimg_error *error) {
    const struct argument *colour = &step->args[ARG_COLOUR];
    if (colour->given + step->args[ARG_FILL_VALUE].given + surrounds_with_picture(step) > 1)
        return fail(error, CUIMG_ERROR_USAGE,
                    "color, value and border each say what lies around the picture; give one");
    uint8_t rgb[RGB_CHANNELS];
    return !colour->given || parse_colour(colour->text, rgb, error);
}

/* This and the next give the fill's colour samples, in the counts of plan->out. */
static bool fill_of_colour(const char *text, struct plan *plan, double fill[RGB_CHANNELS],
                           cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    uint8_t rgb[RGB_CHANNELS];
    if (!parse_colour(text, rgb, error))
        return false;
    if (plan->labels && layout.channels < RGB_CHANNELS)
        return fail(error, CUIMG_ERROR_USAGE, "a class label is a number; give value=N, not color");
    for (int c = 0; c < RGB_CHANNELS; c++)
        fill[c] = rgb[c] * (double)layout.white / UINT8_MAX;
    if (layout.channels >= RGB_CHANNELS || is_gray(rgb))
        return true;
    if (has_alpha(layout.channels))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "gray+alpha cannot hold the colour %s; choose a gray, or put rgb before it",
                    text);
    return plan_flatten_on_white(plan, true, error);
}

static bool fill_of_value(double value, const struct plan *plan, double fill[RGB_CHANNELS],
                          cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    const uint32_t white = plan->labels ? layout.white : plan->counts_white;
    if (layout.type != SAMPLE_F32 && (value < 0 || value > white || value != floor(value)))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "value must be a whole number from 0 to this image's white, %u, not %.10g",
                    white, value);
    for (int c = 0; c < RGB_CHANNELS; c++)
        fill[c] = value * layout.white / white;
    return true;
}

bool plan_surround(const struct step *step, struct plan *plan, struct surround *around,
                   cuimg_error *error) {
    const struct argument *colour = &step->args[ARG_COLOUR], *value = &step->args[ARG_FILL_VALUE];
    double fill[RGB_CHANNELS] = {0};
    if ((colour->given && !fill_of_colour(colour->text, plan, fill, error)) ||
        (value->given && !fill_of_value(value->number, plan, fill, error)))
        return false;
    const struct layout layout = plan->out.layout;
    const double alpha = colour->given || value->given ? layout.white : 0;
    const int size = sample_bytes(layout.type);
    around->border = (enum border)step->args[ARG_BORDER].choice;
    for (int i = 0; i < FILL_BYTES / size; i++) {
        const int c = i % layout.channels;
        const double sample = c < colour_channels(layout.channels) ? fill[c] : alpha;
        const uint32_t bits =
            layout.type == SAMPLE_F32 ? bits_of_float((float)sample) : (uint32_t)lround(sample);
        memcpy((uint8_t *)around->fill + (ptrdiff_t)i * size, &bits, (size_t)size);
    }
    return true;
}

bool fills_black_or_white(const struct step *step) {
    const struct argument *colour = &step->args[ARG_COLOUR], *value = &step->args[ARG_FILL_VALUE];
    uint8_t rgb[RGB_CHANNELS] = {0};
    if (colour->given)
        parse_colour(colour->text, rgb, &(cuimg_error){0});
    const double gray = value->given ? value->number : rgb[0];
    return is_gray(rgb) && (gray == 0 || gray == UINT8_MAX);
}

bool warps_black_and_white(const struct step *step) {
    return warp_filters[step->args[ARG_FILTER].choice] == WARP_NEAREST &&
           fills_black_or_white(step);
}

bool plan_warping_step(const struct step *step, struct plan *plan, const struct homography *forward,
                       int64_t width, int64_t height, cuimg_error *error) {
    struct warp_params params = {
        .filter = plan->labels ? WARP_NEAREST : warp_filters[step->args[ARG_FILTER].choice]};
    return plan_surround(step, plan, &params.around, error) &&
           plan_warp(plan, forward, width, height, &params, error);
}
