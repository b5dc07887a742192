#include "kernels/ops/geometry/gather.h"

#include <string.h>

#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "ops/geometry/geometry.h"

static const int32_t *row_table(const struct op *op) {
    return (const int32_t *)op->tables + op->out.width;
}

static struct row_range gathered_rows(const struct op *op, struct row_range out) {
    return make_rows(row_table(op)[out.first], row_table(op)[out.end - 1] + 1);
}

SPECIALISED void gather_row(int size, uint8_t *restrict to, const uint8_t *restrict from,
                            const int32_t *columns, int64_t width) {
    /* Nothing need lie beyond the last column that is read. */
    int64_t spilling = width - 1;
    while (spilling > 0 && columns[spilling - 1] == columns[width - 1])
        spilling--;
    int64_t x = 0;
#pragma GCC unroll 4
    for (; x < spilling; x++)
        memcpy(to + x * size, from + (int64_t)columns[x] * size, bytes_with_spill(size));
    for (; x < width; x++)
        memcpy(to + x * size, from + (int64_t)columns[x] * size, (size_t)size);
}

static void gather_band(const struct op *op, const struct task *task, void *scratch) {
    const int32_t *rows = row_table(op);
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        uint8_t *to = view_row(&task->out, y);
        if (y > task->out.rows.first && rows[y] == rows[y - 1])
            memcpy(to, view_row(&task->out, y - 1), (size_t)row_bytes(op->out));
        else
            WITH_PIXEL_SIZE(pixel_bytes(op->in.layout), gather_row, to,
                            view_row(&task->in, rows[y]), op->tables, op->out.width)
    }
}

static const struct op_kind gather_op = {.name = "gather",
                                         .input_rows = gathered_rows,
                                         .cpu = gather_band,
                                         .gpu = ON_GPU(launch_gather)};

int32_t *plan_gather(struct plan *plan, int64_t width, int64_t height, cuimg_error *error) {
    const struct shape out = {width, height, plan->out.layout};
    struct op *op = plan_add(plan, &gather_op, out, error);
    return op ? op_add_tables(op, (size_t)(width + height) * sizeof(int32_t), error) : NULL;
}
