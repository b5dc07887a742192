/* Surveys of an image's tones. */
#pragma once

#include "ops/op.h"

/* Its state is a struct extremes. */
extern const struct survey extremes_survey;

/* Its state is a struct ranks. */
extern const struct survey ranks_survey;

/* Their states are histograms. The first takes the operation's params for a uint32_t: the
 * billionths of the samples to leave out at each end. */
extern const struct survey percentile_survey, otsu_survey;

/* The task's input, as one long row if its rows have no gaps, so that a thin image is no slower. */
static inline struct view surveyed_rows(const struct op *op, const struct task *task) {
    struct view in = task->in;
    if (in.pitch == row_bytes(op->in)) {
        in.width *= row_count(in.rows);
        in.rows.end = in.rows.first + 1;
    }
    return in;
}
