#include "ops/point/pointwise.h"

#include "core/memory.h"

struct op *plan_pointwise(struct plan *plan, const struct op_kind *kind, struct layout out,
                          const void *params, size_t params_size, cuimg_error *error) {
    struct op *op =
        plan_add(plan, kind, (struct shape){plan->out.width, plan->out.height, out}, error);
    return op && (params_size == 0 || op_copy_params(op, params, params_size, error)) ? op : NULL;
}

/* A vector that is stored across two cache lines takes twice as long. */
static int64_t pixels_before_line(const uint8_t *to, int size, int64_t pixels) {
    enum { FEWEST_PIXELS = 32 * CACHE_LINE };
    for (int i = 0; pixels >= FEWEST_PIXELS && i < CACHE_LINE; i++)
        if ((uintptr_t)(to + (ptrdiff_t)i * size) % CACHE_LINE == 0)
            return i;
    return 0;
}

void map_band(run_map *map, const struct op *op, const struct task *task, const void *context) {
    const struct layout in = op->in.layout, out = op->out.layout;
    /* Rows without gaps are one long run, so that a thin image is vectorised too. */
    const bool joined =
        task->in.pitch == row_bytes(op->in) && task->out.pitch == row_bytes(op->out);
    const int64_t rows = joined ? row_count(task->out.rows) : 1, pixels = op->in.width * rows;
    const int per_pixel = in.channels == out.channels ? in.channels : 1;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y += rows) {
        uint8_t *to = view_row(&task->out, y);
        const uint8_t *from = view_row(&task->in, y);
        const int64_t head = pixels_before_line(to, pixel_bytes(out), pixels);
        if (head > 0)
            map(op, context, to, from, head * per_pixel);
        map(op, context, to + head * pixel_bytes(out), from + head * pixel_bytes(in),
            (pixels - head) * per_pixel);
    }
}
