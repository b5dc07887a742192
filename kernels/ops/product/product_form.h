/* How samples enter a floating-point product, and how its sums become samples again. */
#pragma once

#include <float.h>
#include <math.h>

#include "kernels/common/rounding.h"
#include "kernels/common/view.h"

/* Flags. An average that takes two operations has one at each end. */
enum alpha_weighting {
    ALPHA_UNWEIGHTED,
    ALPHA_MULTIPLIES, /* colour, as it enters */
    ALPHA_DIVIDES,    /* the sums of colour, as they leave */
    ALPHA_WEIGHTED = ALPHA_MULTIPLIES | ALPHA_DIVIDES
};

struct product_form {
    struct layout out;          /* integer samples are rounded, and clamped at its white */
    enum alpha_weighting alpha; /* only for layouts that have alpha */
    float sharpening;           /* if not 0, colour becomes sharpened() and alpha is copied */
};

/* What turns a sum of alpha-weighted colour back into colour. */
SHARED_FN float alpha_reciprocal(float alpha_sum) {
    return alpha_sum >= FLT_MIN ? 1 / alpha_sum : 0;
}

SHARED_FN float sharpened(float sample, float blurred, float amount) {
    return fmaf(amount, sample - blurred, sample);
}

/* Leaves one zero and one NaN. The sign of a zero depends on whether a loop skips its padding or
 * adds it, and the bits of a NaN on the processor. */
SHARED_FN float sum_to_float(float sum) {
    return sum == sum ? sum + 0.0F : NAN;
}
