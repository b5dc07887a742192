#include "kernels/ops/geometry/reorient.h"
#include "ops/geometry/geometry.h"
#include "ops/geometry/reorient.h"
#include "ops/geometry/shuffle.h"

static const struct op_kind mirror_op = {
    .name = "mirror", .cpu = flip_band, .gpu = ON_GPU(launch_flip)};
static const struct op_kind flip_op = {
    .name = "flip", .input_rows = all_input_rows, .cpu = flip_band, .gpu = ON_GPU(launch_flip)};
static const struct op_kind transpose_op = {.name = "transpose",
                                            .input_rows = all_input_rows,
                                            .cpu = transpose_band,
                                            .gpu = ON_GPU(launch_transpose)};

static const struct {
    const struct op_kind *kind;
    struct reversal reverse;
} orientations[] = {
    [ORIENT_FLIP_H] = {&mirror_op, {.columns = true}},
    [ORIENT_TURN_180] = {&flip_op, {.columns = true, .rows = true}},
    [ORIENT_FLIP_V] = {&flip_op, {.rows = true}},
    [ORIENT_TRANSPOSE] = {&transpose_op, {0}},
    [ORIENT_TURN_90] = {&transpose_op, {.rows = true}},
    [ORIENT_TRANSVERSE] = {&transpose_op, {.columns = true, .rows = true}},
    [ORIENT_TURN_270] = {&transpose_op, {.columns = true}},
};

static void note_transposition(struct plan *plan) {
    const double scale_x = plan->scale_x;
    plan->scale_x = plan->scale_y;
    plan->scale_y = scale_x;
    plan->transposed = !plan->transposed;
    plan_move(plan, (struct transform){{{0, 1, 0}, {1, 0, 0}}, true});
}

static void note_reversal(struct plan *plan, struct reversal reverse, struct shape in) {
    plan_move(plan, (struct transform){
                        {{reverse.columns ? -1 : 1, 0, reverse.columns ? (double)in.width : 0},
                         {0, reverse.rows ? -1 : 1, reverse.rows ? (double)in.height : 0}},
                        true});
}

bool plan_orientation(struct plan *plan, enum orientation orientation, cuimg_error *error) {
    if (orientation < ORIENT_FLIP_H || orientation > ORIENT_TURN_270)
        return true;
    const struct op_kind *kind = orientations[orientation].kind;
    const struct shape in = plan->out, transposed = {in.height, in.width, in.layout};
    struct op *op = plan_add(plan, kind, kind == &transpose_op ? transposed : in, error);
    struct reversal *reverse = op ? op_add_params(op, sizeof *reverse, error) : NULL;
    if (!reverse)
        return false;
    *reverse = orientations[orientation].reverse;
    note_reversal(plan, *reverse, in);
    if (kind == &transpose_op) {
        op->efficient_rows = TRANSPOSED_COLUMNS;
        op->rows_together = VECTOR_BYTES;
        note_transposition(plan);
    }
    return true;
}
