#include "ops/op.h"

struct row_range all_input_rows(const struct op *op, struct row_range out) {
    return make_rows(0, op->in.height);
}

struct row_range rows_within_radius(const struct op *op, struct row_range out) {
    return make_rows(max64(out.first - op->radius, 0), min64(out.end + op->radius, op->in.height));
}

struct row_range op_input_rows(const struct op *op, struct row_range out) {
    return op->kind->input_rows ? op->kind->input_rows(op, out) : out;
}

double op_row_taps(const struct op *op) {
    const int64_t middle = op->out.height / 2;
    return (double)row_count(op_input_rows(op, make_rows(middle, middle + 1)));
}

double cost_by_rows(const struct op *op) {
    return TAP_NS * op_row_taps(op);
}
