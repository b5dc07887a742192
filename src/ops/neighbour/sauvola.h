/* Sauvola's threshold, which follows the mean and the deviation around each pixel. */
#pragma once

#include "ops/plan.h"

/* Wider windows could overflow the sums of squared 16-bit samples. */
enum { SAUVOLA_MAX_WINDOW = 32767 };

/* From one channel of 8 or 16 bits to 8-bit black and white. `window` is odd, and the image is
 * mirrored beyond its edges. The caller sets plan->bilevel. */
bool plan_sauvola(struct plan *plan, int window, double k, cuimg_error *error);
