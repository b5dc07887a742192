#include "ops/geometry/canvas.h"

/* The rows that the taps of some output rows lie in, inside the picture or not. */
static struct row_range tap_rows(const struct op *op, struct row_range out) {
    const struct warp_box area = {0, (int32_t)out.first, (int32_t)op->out.width, (int32_t)out.end};
    struct warp_box box;
    find_warp_box(op->tables, area, (int)((const struct warp_params *)op->params)->filter, &box);
    return make_rows(box.top, box.bottom);
}

static struct row_range warped_rows(const struct op *op, struct row_range out) {
    const enum border border = ((const struct warp_params *)op->params)->around.border;
    const struct row_range wanted = tap_rows(op, out);
    const struct row_range all =
        border == BORDER_MIRROR ? tap_rows(op, make_rows(0, op->out.height)) : wanted;
    return rows_standing_in(wanted, all, op->in.height, border);
}

static double warp_cost(const struct op *op) {
    const int count = (int)((const struct warp_params *)op->params)->filter;
    return 1.0 / op->in.layout.channels + 0.1 * count * count;
}

#define WARP_OP(rows)                                                                              \
    {                                                                                              \
        .name = "warp", .sums = true, .input_rows = (rows), .cpu = warp_band,                      \
        .gpu = ON_GPU(launch_warp), .cost = warp_cost                                              \
    }

static const struct op_kind banded_warp_op = WARP_OP(warped_rows);
static const struct op_kind whole_warp_op = WARP_OP(all_input_rows);

/* Whether both sides of the output lead down the input, by more than any rounding, with no horizon
 * in between. */
static bool leads_down(const struct homography *map, struct shape out) {
    const double least_step = 2e-3, bottom = (double)(out.height - 1);
    struct warp_box box;
    bool down = find_warp_box(map, (struct warp_box){0, 0, (int32_t)out.width, (int32_t)out.height},
                              1, &box);
    for (int side = 0; side < 2; side++) {
        const double x = side * (double)(out.width - 1), w_top = homogeneous(map, 2, x, 0);
        const double w_bottom = homogeneous(map, 2, x, bottom);
        const double slope = map->m[1][1] * w_top - map->m[2][1] * homogeneous(map, 1, x, 0);
        down = down && slope > least_step * fmax(w_top * w_top, w_bottom * w_bottom);
    }
    return down;
}

bool invert_homography(const struct homography *matrix, struct homography *inverse) {
    const double(*m)[3] = matrix->m;
    double determinant = 0, terms = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const int a = (i + 1) % 3, b = (i + 2) % 3, c = (j + 1) % 3, d = (j + 2) % 3;
            const double plus = m[a][c] * m[b][d], minus = m[a][d] * m[b][c];
            inverse->m[j][i] = plus - minus;
            determinant += i == 2 ? m[i][j] * (plus - minus) : 0;
            terms += i == 2 ? fabs(m[i][j]) * (fabs(plus) + fabs(minus)) : 0;
        }
    }
    /* Less than this is what rounding has left of nothing. */
    if (!(fabs(determinant) > 1e-14 * terms))
        return false;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            inverse->m[i][j] /= determinant;
    return true;
}

/* The plan counts from the corner of a pixel, and a homography from its centre. */
static void record_move(struct plan *plan, const struct homography *forward) {
    const double(*m)[3] = forward->m;
    plan_shift(plan, -0.5, -0.5);
    plan_move(plan, (struct transform){{{m[0][0], m[0][1], m[0][2]}, {m[1][0], m[1][1], m[1][2]}},
                                       is_affine(forward)});
    plan_shift(plan, 0.5, 0.5);
    if (is_affine(forward)) {
        const double scale_x = plan->scale_x, scale_y = plan->scale_y;
        plan->scale_x = hypot(m[0][0] * scale_x, m[0][1] * scale_y);
        plan->scale_y = hypot(m[1][0] * scale_x, m[1][1] * scale_y);
    }
}

bool plan_warp(struct plan *plan, const struct homography *forward, int64_t width, int64_t height,
               const struct warp_params *params, cuimg_error *error) {
    const struct shape in = plan->out, out = {width, height, in.layout};
    if (max64(max64(in.width, in.height), max64(width, height)) > MAX_WARP_SIDE)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "takes and makes sides of at most %d pixels",
                    MAX_WARP_SIDE);
    struct homography map;
    invert_homography(forward, &map);
    record_move(plan, forward);
    struct op *op =
        plan_add(plan, leads_down(&map, out) ? &banded_warp_op : &whole_warp_op, out, error);
    if (!op || !op_add_params(op, sizeof *params, error) || !op_add_tables(op, sizeof map, error))
        return false;
    *(struct warp_params *)op->params = *params;
    *(struct homography *)op->tables = map;
    op->scratch_size = warp_scratch_size;
    op->efficient_rows = 16;
    return true;
}
