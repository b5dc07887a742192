/* The partial sums that both back ends make, and the order in which floats are added. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/common/view.h"

/* `whole` for integer samples, `real` for float ones. */
union sum {
    uint64_t whole;
    double real;
};

/* By row: a row is cut into segments. Pixel x of one goes to lane x % SUM_LANES, and the upper half
 * of the lanes is then added to the lower until one is left. An output row holds a segment_sums for
 * each channel of each segment. */
enum { SEGMENT_PIXELS = 8192, SUM_LANES = 32 };

struct segment_sums {
    union sum sum, squares;
    float min, max; /* which hold every 16-bit sample exactly too */
};

/* By column: output row y holds a sum for each sample of a row, taken downwards over strip y. */
enum { STRIP_ROWS = 64 };

SHARED_FN struct row_range rows_of_strips(struct row_range strips, int64_t height) {
    return make_rows(strips.first * STRIP_ROWS, min64(strips.end * STRIP_ROWS, height));
}

C_LINKAGE launcher launch_row_sums;
C_LINKAGE launcher launch_column_sums;
