#include "kernels/ops/geometry/pad.h"

#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "ops/geometry/canvas.h"

static struct row_range padded_rows(const struct op *op, struct row_range out) {
    const int64_t top = ((const struct pad_origin *)op->tables)->y;
    return rows_standing_in(make_rows(out.first - top, out.end - top),
                            make_rows(-top, op->out.height - top), op->in.height,
                            ((const struct surround *)op->params)->border);
}

/* Makes `count` pixels that lie beside the row `from`, the first at its column x. */
SPECIALISED void pad_beside(int size, const struct op *op, uint8_t *to, const uint8_t *from,
                            int64_t x, int64_t count) {
    const struct surround *around = op->params;
    if (around->border == BORDER_SKIP) {
        write_fill(to, count * size, around);
        return;
    }
    const int64_t width = op->in.width;
    const enum border border = around->border;
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + surround_index(x + i, width, border) * size, (size_t)size);
}

SPECIALISED void pad_row(int size, const struct op *op, uint8_t *to, const uint8_t *from) {
    const int64_t left = ((const struct pad_origin *)op->tables)->x, right = left + op->in.width;
    pad_beside(size, op, to, from, -left, left);
    memcpy(to + left * size, from, (size_t)row_bytes(op->in));
    pad_beside(size, op, to + right * size, from, op->in.width, op->out.width - right);
}

static void pad_band(const struct op *op, const struct task *task, void *scratch) {
    const struct surround *around = op->params;
    const struct pad_origin *origin = op->tables;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        const int64_t source = surround_index(y - origin->y, op->in.height, around->border);
        uint8_t *to = view_row(&task->out, y);
        if (source < 0)
            write_fill(to, row_bytes(op->out), around);
        else
            WITH_PIXEL_SIZE(pixel_bytes(op->in.layout), pad_row, op, to,
                            view_row(&task->in, source))
    }
}

static const struct op_kind pad_op = {
    .name = "pad", .input_rows = padded_rows, .cpu = pad_band, .gpu = ON_GPU(launch_pad)};

bool plan_pad(struct plan *plan, struct rectangle canvas, const struct surround *around,
              cuimg_error *error) {
    const struct shape out = {canvas.width, canvas.height, plan->out.layout};
    if (same_shape(plan->out, out))
        return true;
    plan_shift(plan, (double)canvas.x, (double)canvas.y);
    struct op *op = plan_add(plan, &pad_op, out, error);
    if (!op || !op_add_params(op, sizeof *around, error) ||
        !op_add_tables(op, sizeof(struct pad_origin), error))
        return false;
    *(struct surround *)op->params = *around;
    *(struct pad_origin *)op->tables = (struct pad_origin){canvas.x, canvas.y};
    return true;
}
