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
SPECIALISED void extend_row(int size, const struct op *op, uint8_t *to, const uint8_t *from,
                            int64_t x, int64_t count) {
    const int64_t width = op->in.width;
    const enum border border = ((const struct surround *)op->params)->border;
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + surround_index(x + i, width, border) * size, (size_t)size);
}

SPECIALISED void pad_rows(int size, const struct op *op, const struct task *task) {
    const struct surround around = *(const struct surround *)op->params;
    const struct pad_origin origin = *(const struct pad_origin *)op->tables;
    const struct view in = task->in, out = task->out;
    const int64_t right = origin.x + in.width, length = out.width * size;
    /* A narrow margin is filled sooner as a wider one, whose surplus the picture then covers. */
    const int64_t before = clamp64(FILL_BYTES, origin.x * size, length);
    const int64_t after = clamp64(FILL_BYTES, length - right * size, length);
    for (int64_t y = out.rows.first; y < out.rows.end; y++) {
        const int64_t source = surround_index(y - origin.y, in.height, around.border);
        uint8_t *to = view_row(&out, y);
        if (source < 0) {
            write_fill(to, length, &around);
            continue;
        }
        const uint8_t *from = view_row(&in, source);
        if (around.border == BORDER_SKIP) {
            write_fill(to, before, &around);
            write_fill(to + length - after, after, &around);
        } else {
            extend_row(size, op, to, from, -origin.x, origin.x);
            extend_row(size, op, to + right * size, from, in.width, out.width - right);
        }
        memcpy(to + origin.x * size, from, (size_t)(in.width * size));
    }
}

static void pad_band(const struct op *op, const struct task *task, void *scratch) {
    WITH_PIXEL_SIZE(pixel_bytes(op->in.layout), pad_rows, op, task)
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
