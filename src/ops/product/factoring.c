#include "ops/product/factoring.h"

#include <string.h>

bool add_factor(const struct factoring *factoring, struct factor_shape shape, int64_t in_length,
                int64_t out_length) {
    struct sparse_outline *outline = &factoring->matrix->outline;
    struct buffer *tables = &factoring->matrix->tables;
    if (!buffer_reserve(tables, factor_size(shape), factoring->error))
        return false;
    if (factoring->transposed) {
        memmove(outline->factors + 1, outline->factors,
                (size_t)outline->count * sizeof *outline->factors);
        outline->factors[0] = (struct sparse_factor){shape, in_length, tables->size};
    } else {
        outline->factors[outline->count] = (struct sparse_factor){shape, out_length, tables->size};
    }
    outline->count++;
    tables->size += factor_size(shape);
    return true;
}

void set_weight(const struct factoring *factoring, int64_t butterfly, struct leg source,
                struct leg result, double weight) {
    const struct sparse_matrix *matrix = factoring->matrix;
    const bool transposed = factoring->transposed;
    const struct sparse_factor *factor =
        &matrix->outline.factors[transposed ? 0 : matrix->outline.count - 1];
    const struct factor_arrays arrays =
        find_factor_arrays(matrix->tables.data + factor->offset, factor->shape);
    const struct leg from = transposed ? result : source, to = transposed ? source : result;
    const int64_t side = factor->shape.side, first = butterfly * side;
    arrays.sources[first + from.number] = from.place == NO_INDEX ? 0 : from.place;
    arrays.targets[first + to.number] = to.place;
    arrays.weights[(first + to.number / 2 * 2) * side + 2 * from.number + to.number % 2] =
        from.place == NO_INDEX ? 0 : (float)weight;
}
