#include "ops/plan.h"

#include <float.h>
#include <string.h>

#include "core/memory.h"
#include "core/scramble.h"

struct plan plan_start(struct shape in, enum backend backend, uint64_t max_pixels) {
    return (struct plan){.backend = backend,
                         .max_pixels = max_pixels,
                         .in = in,
                         .out = in,
                         .counts_white = in.layout.white,
                         .gain = 1,
                         .transform = IDENTITY_TRANSFORM,
                         .scale_x = 1,
                         .scale_y = 1};
}

static void remove_last(struct plan *plan) {
    const struct op *op = &plan->ops[--plan->count];
    plan->out = op->in;
    free(op->params);
    if (!op->borrows_tables)
        free(op->tables);
}

void plan_free(struct plan *plan) {
    while (plan->count > 0)
        remove_last(plan);
    free(plan->ops);
    plan->ops = NULL;
}

struct op *plan_add(struct plan *plan, const struct op_kind *kind, struct shape out,
                    cuimg_error *error) {
    return check_dimensions(out.width, out.height, plan->max_pixels, error)
               ? plan_add_inner(plan, kind, out, error)
               : NULL;
}

struct op *plan_add_inner(struct plan *plan, const struct op_kind *kind, struct shape out,
                          cuimg_error *error) {
    struct op *ops = reallocarray(plan->ops, (size_t)plan->count + 1, sizeof *ops);
    if (!ops) {
        error_from_errno(error, "cannot plan the steps");
        return NULL;
    }
    plan->ops = ops;
    ops[plan->count] = (struct op){.kind = kind, .step = plan->step, .in = plan->out, .out = out};
    if (out.layout.white != plan->out.layout.white)
        plan->counts_white = out.layout.white;
    plan->out = out;
    plan->bilevel = plan->stretched = false;
    plan->last_resize.width = 0;
    if (out.layout.type != SAMPLE_F32)
        plan->gain = 1;
    return &ops[plan->count++];
}

void plan_move(struct plan *plan, struct transform transform) {
    plan->transform = transform_then(plan->transform, transform);
}

void plan_shift(struct plan *plan, double x, double y) {
    plan_move(plan, (struct transform){{{1, 0, x}, {0, 1, y}}, true});
}

void plan_seed_step(struct plan *plan, int place) {
    plan->random = scramble(scramble(plan->draw) + (uint64_t)place);
}

double plan_random(struct plan *plan) {
    plan->random = scramble(plan->random);
    return (double)(plan->random >> 11) * 0x1p-53;
}

bool check_gain(double gain, cuimg_error *error) {
    return gain <= FLT_MAX ||
           fail(error, CUIMG_ERROR_USAGE,
                "the product can reach %.3g, which overflows float32; scale the matrices down",
                gain);
}

bool plan_take_back(struct plan *plan, const struct op_kind *kind) {
    if (plan->count == 0 || plan->ops[plan->count - 1].kind != kind)
        return false;
    remove_last(plan);
    return true;
}

void *op_add_params(struct op *op, size_t size, cuimg_error *error) {
    op->params_size = size;
    return op->params = allocate_zeroed(1, size, error);
}

void *op_add_tables(struct op *op, size_t size, cuimg_error *error) {
    op->tables_size = size;
    return op->tables = allocate_zeroed(1, size, error);
}

bool op_copy_params(struct op *op, const void *params, size_t size, cuimg_error *error) {
    return op_add_params(op, size, error) && memcpy(op->params, params, size);
}

bool op_copy_tables(struct op *op, const void *tables, size_t size, cuimg_error *error) {
    return op_add_tables(op, size, error) && memcpy(op->tables, tables, size);
}

void op_borrow_tables(struct op *op, const void *tables, size_t size) {
    op->tables = (void *)tables;
    op->tables_size = size;
    op->borrows_tables = true;
}
