#include "steps/pointwise.h"

#include <string.h>

struct op *plan_pointwise(struct plan *plan, const struct op_kind *kind, struct layout out,
                          const void *params, size_t params_size, cuimg_error *error) {
    struct op *op =
        plan_add(plan, kind, (struct shape){plan->out.width, plan->out.height, out}, error);
    if (!op || params_size == 0)
        return op;
    if (!op_add_params(op, params_size, error))
        return NULL;
    memcpy(op->params, params, params_size);
    return op;
}

void map_band(run_map *map, const struct op *op, const struct task *task, const void *context) {
    const int channels = op->in.layout.channels;
    /* Rows without gaps are one long run, so that a thin image is vectorised too. */
    const bool joined =
        task->in.pitch == row_bytes(op->in) && task->out.pitch == row_bytes(op->out);
    const int64_t rows = joined ? row_count(task->out.rows) : 1;
    const int64_t count =
        op->in.width * rows * (channels == op->out.layout.channels ? channels : 1);
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y += rows)
        map(op, context, view_row(&task->out, y), view_row(&task->in, y), count);
}
