/* Builds a sparse matrix a factor at a time, or the transpose of the one that it is given. */
#pragma once

#include "ops/product/sparse.h"

struct factoring {
    struct sparse_matrix *matrix;
    bool transposed;
    cuimg_error *error;
};

/* Appends a factor from a line of `in_length` to one of `out_length`. Its butterflies must then be
 * filled in, and between them name each place of both lines once. */
bool add_factor(const struct factoring *factoring, struct factor_shape shape, int64_t in_length,
                int64_t out_length);

/* One of a butterfly's sources or results: its number there, and its place in the line. A source at
 * NO_INDEX is zero. */
struct leg {
    int64_t number;
    int32_t place;
};

/* In the latest factor. Every source of a butterfly is to be connected to every result. */
void set_weight(const struct factoring *factoring, int64_t butterfly, struct leg source,
                struct leg result, double weight);
