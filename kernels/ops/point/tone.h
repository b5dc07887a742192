/* Maps from each sample to a new one. */
#pragma once

#include "kernels/common/launch.h"

/* These map alpha too. The first has a struct ramp as its params. */
C_LINKAGE launcher launch_fixed_ramp;
C_LINKAGE launcher launch_to_float;
C_LINKAGE launcher launch_from_float;

/* These keep alpha. */
C_LINKAGE launcher launch_invert;
C_LINKAGE launcher launch_surveyed_ramp;
C_LINKAGE launcher launch_spectrum;
