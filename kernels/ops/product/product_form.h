/* How samples enter a floating-point product, and how its sums become samples again. */
#pragma once

#include <float.h>
#include <math.h>

#include "kernels/common/rounding.h"
#include "kernels/common/samples.h"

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
    float sharpening;           /* if not 0, colour then becomes sharpened(), and alpha is copied */
};

/* The two ends of a product that takes two operations, with floats between them. */
SHARED_FN struct product_form entering_form(struct product_form form) {
    const struct product_form entering = {make_layout(form.out.channels, SAMPLE_F32),
                                          (enum alpha_weighting)(form.alpha & ALPHA_MULTIPLIES), 0};
    return entering;
}

SHARED_FN struct product_form leaving_form(struct product_form form) {
    form.alpha = (enum alpha_weighting)(form.alpha & ALPHA_DIVIDES);
    return form;
}

/* What turns a sum of alpha-weighted colour back into colour. */
SHARED_FN float alpha_reciprocal(float alpha_sum) {
    return alpha_sum >= FLT_MIN ? 1 / alpha_sum : 0;
}

SHARED_FN float sharpened(float sample, float blurred, float amount) {
    return fmaf(amount, sample - blurred, sample);
}

/* Where nothing in reach is visible there is no detail to add. */
SHARED_FN float sharpening_for(const struct product_form *form, float alpha_sum) {
    return alpha_sum >= FLT_MIN ? form->sharpening : 0;
}

/* Leaves one zero and one NaN. The sign of a zero depends on whether a loop skips its padding or
 * adds it, and the bits of a NaN on the processor. */
SHARED_FN float sum_to_float(float sum) {
    return sum == sum ? sum + 0.0F : NAN;
}

/* From a sum to a result, before rounding. `last_sum` is that of the pixel's last channel, and
 * `reciprocal` its alpha_reciprocal(), which a pixel's samples can share. `own` is the input's
 * sample at the same place, which only sharpening needs. */
SHARED_FN float finished_sum(const struct product_form *form, bool weighted, bool is_last,
                             float sum, float last_sum, float reciprocal, float own) {
    if (weighted && is_last)
        return form->sharpening != 0 ? own : sum;
    if (weighted)
        sum *= reciprocal;
    if (form->sharpening == 0)
        return sum;
    return sharpened(own, sum, weighted ? sharpening_for(form, last_sum) : form->sharpening);
}

SHARED_FN void store_sum(const struct product_form *form, uint8_t *row, int64_t i, bool is_last,
                         float sum, float last_sum, float own) {
    const bool weighted = form->alpha & ALPHA_DIVIDES;
    const float result = finished_sum(form, weighted, is_last, sum, last_sum,
                                      weighted ? alpha_reciprocal(last_sum) : 1, own);
    if (form->out.type == SAMPLE_F32)
        ((float *)row)[i] = sum_to_float(result);
    else
        store_sample(row, i, form->out.type, round_to_sample(result, (float)form->out.white));
}
