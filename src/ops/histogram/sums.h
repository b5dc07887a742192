/* The sums behind an image's statistics, in the image's own counts.
 *
 * plan_sums() ends a plan with an operation whose rows hold partial sums rather than pixels. Either
 * back end runs it like any other, and one of the readers below adds its rows up. Integer samples
 * are summed exactly. Float ones are summed as doubles, in an order that only the shape decides. */
#pragma once

#include "core/rows.h"
#include "kernels/ops/histogram/sums.h"
#include "ops/plan.h"

enum sums_axis { SUMS_BY_ROW, SUMS_BY_COLUMN };

bool plan_sums(struct plan *plan, enum sums_axis axis, cuimg_error *error);
enum sums_axis planned_axis(const struct plan *plan);

/* One channel of one or more images. All zero is none. */
struct channel_totals {
    uint64_t count;
    double min, max;
    __uint128_t whole_sum, whole_squares; /* of the integer samples */
    double real_sum, real_squares;        /* of the float ones */
};

void totals_merge(struct channel_totals *totals, const struct channel_totals *other);
double totals_mean(const struct channel_totals *totals);
/* The standard deviation of the population. */
double totals_deviation(const struct channel_totals *totals);

/* Drains the result of a plan that ends in SUMS_BY_ROW, and adds it to the totals. */
bool read_totals(const struct plan *plan, struct row_source *result, const struct pool *pool,
                 struct channel_totals totals[MAX_CHANNELS], cuimg_error *error);

/* Is shown each row or column in turn, with one sum a channel. */
typedef bool line_visitor(void *context, int64_t index, const union sum *sums, cuimg_error *error);

/* Drains the result of a plan that ends in sums along either axis. */
bool read_line_sums(const struct plan *plan, struct row_source *result, const struct pool *pool,
                    line_visitor *visit, void *context, cuimg_error *error);
