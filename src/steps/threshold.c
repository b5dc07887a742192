#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/nearest.h"
#include "core/number.h"
#include "kernels/ops/histogram/histogram.h"
#include "ops/neighbour/sauvola.h"
#include "ops/point/depth.h"
#include "ops/point/flatten.h"
#include "ops/point/gray.h"
#include "ops/point/pixel_map.h"
#include "ops/point/ramp.h"
#include "steps/step.h"

enum { ARG_VALUE, ARG_WINDOW, ARG_K };

enum method { BY_COUNT, BY_PERCENT, BY_OTSU, BY_SAUVOLA };

struct threshold {
    enum method method;
    double number;
};

static bool parse_method(const char *text, struct threshold *threshold, cuimg_error *error) {
    threshold->method = strcmp(text, "otsu") == 0 ? BY_OTSU : BY_SAUVOLA;
    if (threshold->method == BY_OTSU || strcmp(text, "sauvola") == 0)
        return true;
    struct nearest nearest = {.typed = text};
    nearest_offer(&nearest, "otsu");
    nearest_offer(&nearest, "sauvola");
    error_set(error, CUIMG_ERROR_USAGE, "the value must be N, N%%, otsu or sauvola, not '%.200s'",
              text);
    error_suggest(error, nearest.best);
    return false;
}

static bool parse_level(const char *text, struct threshold *threshold, cuimg_error *error) {
    const char *end = parse_number(text, &threshold->number);
    const double number = threshold->number;
    threshold->method = end && strcmp(end, "%") == 0 ? BY_PERCENT : BY_COUNT;
    if (threshold->method == BY_PERCENT ? number >= 0 && number <= 100
                                        : end && !*end && fabs(number) <= FLT_MAX)
        return true;
    return fail(error, CUIMG_ERROR_USAGE,
                "the level must be a number, or from 0%% to 100%%, not '%.200s'", text);
}

static bool prepare_threshold(struct step *step, cuimg_error *error) {
    const struct argument *args = step->args;
    const char *text = args[ARG_VALUE].text;
    struct threshold *threshold = step->prepared = allocate_zeroed(1, sizeof *threshold, error);
    if (!threshold)
        return false;
    const bool named = isalpha((unsigned char)*text);
    if (!(named ? parse_method(text, threshold, error) : parse_level(text, threshold, error)))
        return false;
    if (threshold->method != BY_SAUVOLA && (args[ARG_WINDOW].given || args[ARG_K].given))
        return fail(error, CUIMG_ERROR_USAGE, "window and k belong to threshold=sauvola");
    if ((int)args[ARG_WINDOW].number % 2 == 0)
        return fail(error, CUIMG_ERROR_USAGE, "window must be odd, not '%.200s'",
                    args[ARG_WINDOW].text);
    return true;
}

/* The level is settled in the file's counts and then widened as the samples were, so that the
 * output's format cannot move a pixel from one side to the other. */
static bool plan_fixed_level(const struct threshold *threshold, struct plan *plan,
                             cuimg_error *error) {
    const uint32_t white = plan->counts_white;
    const double count = threshold->method == BY_PERCENT
                             ? (double)share_of(white, billionths_of_percent(threshold->number))
                             : threshold->number;
    if (count < 0 || count > white || count != floor(count))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "%.9g is not a whole number from 0 to this image's white, %u; a percentage "
                    "suits every depth",
                    count, white);
    const uint32_t level = apply_ramp((uint32_t)count, make_ramp(0, white, plan->out.layout.white));
    return plan_fixed_threshold(plan, level, error);
}

static bool plan_float_level(const struct threshold *threshold, struct plan *plan,
                             cuimg_error *error) {
    const float level[MAP_VALUES] = {
        (float)(threshold->number / (threshold->method == BY_PERCENT ? 100 : 1))};
    return plan_pixel_map(plan, MAP_threshold, 1, level, error) &&
           plan_depth(plan, SAMPLE_U8, error);
}

static bool plan_split(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct threshold *threshold = step->prepared;
    const bool fixed = threshold->method == BY_COUNT || threshold->method == BY_PERCENT;
    if (!fixed && !plan_counts(plan, error))
        return false;
    const bool floats = plan->out.layout.type == SAMPLE_F32;
    const bool fused = fixed && !floats && plan->backend == BACKEND_GPU;
    if (!fused && !(plan_flatten_on_white(plan, false, error) && plan_gray(plan, error)))
        return false;
    if (fixed)
        return (floats ? plan_float_level : plan_fixed_level)(threshold, plan, error);
    if (threshold->method == BY_OTSU)
        return plan_otsu_threshold(plan, error);
    return plan_sauvola(plan, (int)step->args[ARG_WINDOW].number, step->args[ARG_K].number, error);
}

static bool plan_threshold(const struct step *step, struct plan *plan, cuimg_error *error) {
    if (!plan_split(step, plan, error))
        return false;
    plan->counts_white = plan->out.layout.white;
    plan->bilevel = true;
    return true;
}

const struct step_kind threshold_step = {
    .name = "threshold",
    .summary = "make black and white",
    .definition =
        "Applies flatten and gray. A pixel above the threshold then becomes 255, and any other 0, "
        "in 8-bit gray; as the last step, this gives a 1-bit PNG. N is in the image's own counts "
        "or floats, and N% is a share of white. otsu takes the level with the most variance "
        "between the two classes, the lowest where several tie, and so 0 for a flat image. sauvola "
        "gives each pixel its own threshold, m (1 + k (s / R - 1)): m and s are the mean and the "
        "standard deviation of the square window around it, mirrored at the edges, and R is half "
        "of white. Both methods are defined on counts, so floats need normalize or levels just "
        "before them.",
    .params = {[ARG_VALUE] = {.placeholder = "N|N%|otsu|sauvola",
                              .type = PARAM_TEXT,
                              .required = true,
                              .help = "a level, or the way to find one"},
               [ARG_WINDOW] = {.key = "window",
                               .placeholder = "W",
                               .type = PARAM_INTEGER,
                               .min = 3,
                               .max = SAUVOLA_MAX_WINDOW,
                               .preset = "25",
                               .help = "the side of sauvola's window, which is odd"},
               [ARG_K] = {.key = "k",
                          .placeholder = "K",
                          .type = PARAM_REAL,
                          .min = -10,
                          .max = 10,
                          .preset = "0.2",
                          .help =
                              "how far sauvola's threshold lies below the mean of a flat area"}},
    .takes_float = true,
    .examples = {"threshold=50%", "threshold=9", "threshold=otsu", "threshold=sauvola",
                 "threshold=sauvola:window=301:k=0.05"},
    .prepare = prepare_threshold,
    .plan = plan_threshold,
};
