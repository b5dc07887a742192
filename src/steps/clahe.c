#include "ops/histogram/clahe.h"

#include "core/memory.h"
#include "ops/point/ramp.h"
#include "steps/step.h"
#include "steps/syntax.h"

enum { ARG_LIMIT, ARG_TILES };

static bool prepare_clahe(struct step *step, cuimg_error *error) {
    const char *text = step->args[ARG_TILES].text;
    struct rectangle tiles;
    if (!parse_size(text, &tiles) || max64(tiles.width, tiles.height) > MAX_CLAHE_TILES)
        return fail(error, CUIMG_ERROR_USAGE,
                    "tiles must be how many there are across and down, from 1 to %d each, such as "
                    "8x8, not '%.200s'",
                    MAX_CLAHE_TILES, text);
    struct clahe_params *params = step->prepared = allocate(1, sizeof *params, error);
    if (params)
        *params = (struct clahe_params){step->args[ARG_LIMIT].number, (int32_t)tiles.width,
                                        (int32_t)tiles.height};
    return params != NULL;
}

/* A PNM's smaller range is widened meanwhile, as it would be anyway for most outputs. */
static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct layout in = plan->out.layout, full = make_layout(in.channels, in.type);
    const bool widens = !same_layout(in, full);
    return (!widens || plan_rescaling_ramp(plan, full, error)) &&
           plan_clahe(plan, *(const struct clahe_params *)step->prepared, error) &&
           (!widens || plan_rescaling_ramp(plan, in, error));
}

const struct step_kind clahe_step = {
    .name = "clahe",
    .summary = "bring out local contrast",
    .definition =
        "Contrast-limited adaptive histogram equalisation, on gray within 1 of OpenCV's. Each "
        "tile's histogram, of 256 or 65536 bins, is clipped and summed to a curve, and each pixel "
        "goes through a blend of the four nearest curves. In colour this is done to the luma, as "
        "gray gives it, and R, G and B all move by as much. Pixels whose alpha is 0 are not "
        "counted, and alpha is kept.",
    .params = {[ARG_LIMIT] = {.placeholder = "LIMIT",
                              .type = PARAM_REAL,
                              .max = 65536,
                              .preset = "2",
                              .help = "how many times the mean a bin may hold, or 0 for no limit"},
               [ARG_TILES] = {.key = "tiles",
                              .placeholder = "CxR",
                              .type = PARAM_TEXT,
                              .preset = "8x8",
                              .help = "how many tiles there are across and down"}},
    .examples = {"clahe=3:tiles=3x2"},
    .prepare = prepare_clahe,
    .plan = plan_step,
};
