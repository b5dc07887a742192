/* Surveys of an image's tones. */
#pragma once

#include "kernels/common/launch.h"

/* To a struct extremes. */
C_LINKAGE launcher launch_extremes_survey;
/* To a histogram. The params are the share to leave out at each end: a uint32_t of billionths. */
C_LINKAGE launcher launch_percentile_survey;
/* To a histogram. */
C_LINKAGE launcher launch_otsu_survey;
