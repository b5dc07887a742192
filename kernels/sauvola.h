/* Sauvola's threshold in two passes, both of which take a struct sauvola_params. */
#pragma once

#include "kernels/launch.h"
#include "kernels/shared/sauvola.h"

/* The image between the passes has this many 32-bit words a pixel, from 8 bits and from 16. */
enum { SAUVOLA_NARROW_WORDS = 2, SAUVOLA_WIDE_WORDS = 3 };

/* From gray to the sums over each pixel's column of the window. */
C_LINKAGE launcher launch_sauvola_columns;
/* From those sums to black and white. */
C_LINKAGE launcher launch_sauvola_rows;
