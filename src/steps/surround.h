/* What the steps that put a picture on a canvas share: its surroundings, and their filters. */
#pragma once

#include "ops/geometry/canvas.h"
#include "steps/step.h"

/* Such a step has its own value first. pad ends before the filter. */
enum { ARG_COLOUR = 1, ARG_FILL_VALUE, ARG_BORDER, ARG_FILTER, FIRST_OWN_ARG };

extern const char *const surround_names[], *const warp_filter_names[];

#define SURROUND_PARAMS                                                                            \
    [ARG_COLOUR] = {.key = "color",                                                                \
                    .placeholder = "RRGGBB",                                                       \
                    .type = PARAM_TEXT,                                                            \
                    .help = "an opaque fill, in hexadecimal"},                                     \
    [ARG_FILL_VALUE] = {.key = "value",                                                            \
                        .placeholder = "V",                                                        \
                        .type = PARAM_REAL,                                                        \
                        .min = -1e30,                                                              \
                        .max = 1e30,                                                               \
                        .help = "an opaque gray fill, in the image's own counts"},                 \
    [ARG_BORDER] = {.key = "border",                                                               \
                    .type = PARAM_CHOICE,                                                          \
                    .choices = surround_names,                                                     \
                    .preset = "constant",                                                          \
                    .help =                                                                        \
                        "beyond the edge: the fill, a reflection without the edge, or the edge"}

#define WARP_FILTER_PARAM                                                                          \
    [ARG_FILTER] = {.key = "filter",                                                               \
                    .type = PARAM_CHOICE,                                                          \
                    .choices = warp_filter_names,                                                  \
                    .preset = "bilinear",                                                          \
                    .help = "how to find a value between pixels"}

/* A prepare(), or part of one. */
bool check_surround(struct step *step, cuimg_error *error);

/* Whether all of the canvas comes from the picture, with no fill. */
bool surrounds_with_picture(const struct step *step);

/* The values of keeps_bilevel, without and with a filter. */
bool fills_black_or_white(const struct step *step);
bool warps_black_and_white(const struct step *step);

/* Gives the surroundings of plan->out, which becomes RGB where the fill needs that. */
bool plan_surround(const struct step *step, struct plan *plan, struct surround *around,
                   cuimg_error *error);

/* plan_warp, with the step's surroundings and filter. */
bool plan_warping_step(const struct step *step, struct plan *plan, const struct homography *forward,
                       int64_t width, int64_t height, cuimg_error *error);
