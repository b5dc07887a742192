/* The CPU's skeleton for filters that look at the pixels around each one. It deals with borders,
 * bands and the ends of rows, and leaves a filter one loop over samples with no special cases. */
#pragma once

#include "kernels/common/border.h"
#include "ops/plan.h"

enum {
    MAX_RADIUS = 7,
    MAX_ROWS_AT_ONCE = 2,
    STRETCH_VECTOR = 64, /* the samples of the widest vector */
};

/* Part of one output row, or of a few, and the input around it. */
struct stretch {
    /* in[i] is row y - op->radius + i, from the same sample as `out`. It reaches radius_x pixels
     * further on both sides. What BORDER_SKIP leaves out is zero. */
    const void *in[2 * MAX_RADIUS + MAX_ROWS_AT_ONCE];
    void *out[MAX_ROWS_AT_ONCE]; /* overlaps nothing */
    int64_t x, y;                /* of the first pixel */
    int pixels;
    /* The loop's length, in STRETCH_VECTORs. Samples past the last pixel are thrown away. */
    int vectors;
    const void *context; /* the neighbourhood's */
};

struct neighbourhood {
    int radius_x; /* the vertical one is op->radius */
    enum border border;
    int rows_at_once;
    bool as_float;    /* converts the input's samples, once each */
    bool keeps_alpha; /* puts the input's alpha over whatever the filter made of it */
    void (*filter)(const struct op *op, const struct stretch *stretch);
    const void *context;

    /* Optional: the work on an input row that all the windows which hold it share. It writes
     * `growth` values for each sample of the vectors, and the filter reads those in place of the
     * row. Not with as_float. */
    void (*digest)(const struct op *op, const void *row, void *to, int vectors);
    int growth;
};

/* Appends an operation that keeps the shape. Its kind has input_rows = rows_within_radius. */
struct op *plan_neighbourhood(struct plan *plan, const struct op_kind *kind, int radius_y,
                              cuimg_error *error);

/* The body of such a kind's cpu(). */
void filter_neighbourhoods(const struct neighbourhood *neighbourhood, const struct op *op,
                           const struct task *task, void *scratch);
