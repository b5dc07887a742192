/* Surveys of an image's tones. */
#pragma once

#include "steps/op.h"

/* Its state is a struct extremes. */
extern const struct survey extremes_survey;

/* Their states are histograms. The first takes the operation's params for a uint32_t: the
 * billionths of the samples to leave out at each end. */
extern const struct survey percentile_survey, otsu_survey;
