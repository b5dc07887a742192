/* One pass of a wide Gaussian, by the one-level fast multipole method.
 *
 * A line is cut into cells, within which the Gaussian is nearly a cubic. So NODES moments stand for
 * a cell as an input, and its outputs are interpolated from as many values. Only the cells that
 * lie within the radius of all those outputs go that way. The fringes, out to the radius itself,
 * are summed tap by tap. Every weight is thus right to a small share of itself, as it must be where
 * colour beside transparency comes from the tails alone.
 *
 * Each sum is one chain of fmaf in ascending order; an output's starts with the interpolation. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/product/product_form.h"

enum {
    NODES = 4,
    GROUP_OUTPUTS = 5, /* that share their loads on the GPU; odd, to spread those over the banks */
};

/* The vertical pass comes first, from 8-bit samples to floats. For sharpening, it follows each row
 * of sums with a row of the samples themselves. */
struct wide_gaussian {
    struct product_form form; /* of both passes together */
    int radius;
    int cell;  /* in pixels */
    int reach; /* the cells on either side that go by their moments */
};

struct wide_tables {
    float *basis;     /* [cell][NODES]: each node's Lagrange polynomial */
    float *couplings; /* [2 reach + 1][NODES][NODES]: by input cell, moment and output value */
    float *weights;   /* [2 radius + 1], with GROUP_OUTPUTS zeros on either side */
    float *scales;    /* for each output, one over its weights inside the image */
};

SHARED_FN int64_t wide_table_floats(const struct wide_gaussian *filter) {
    return (filter->cell + (2 * (int64_t)filter->reach + 1) * NODES) * NODES +
           2 * ((int64_t)filter->radius + GROUP_OUTPUTS) + 1;
}

SHARED_FN struct wide_tables find_wide_tables(const struct wide_gaussian *filter,
                                              const void *tables) {
    float *basis = (float *)tables, *scales = basis + wide_table_floats(filter);
    const struct wide_tables found = {basis, basis + (ptrdiff_t)filter->cell * NODES,
                                      scales - (2 * (ptrdiff_t)filter->radius + 1 + GROUP_OUTPUTS),
                                      scales};
    return found;
}

SHARED_FN int rows_between_passes(const struct wide_gaussian *filter) {
    return filter->form.sharpening != 0 ? 2 : 1;
}

/* The inputs of output i that lie before the cells in its reach, or after them. */
SHARED_FN struct row_range fringe_of(const struct wide_gaussian *filter, int64_t i, int64_t cell,
                                     int64_t length, bool after) {
    return after ? make_rows((cell + filter->reach + 1) * filter->cell,
                             min64(i + filter->radius + 1, length))
                 : make_rows(max64(i - filter->radius, 0), (cell - filter->reach) * filter->cell);
}

/* The params of both are a struct wide_gaussian. */
C_LINKAGE launcher launch_wide_vertical;
C_LINKAGE launcher launch_wide_horizontal;
