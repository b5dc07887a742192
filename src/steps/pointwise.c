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

/* Blends whole words, each of which holds whole pixels, since a store to every fourth sample would
 * not be vectorised. */
VECTORISED static void restore_alpha(struct layout layout, uint8_t *restrict to,
                                     const uint8_t *restrict from, int64_t size) {
    const int pixel = pixel_bytes(layout), alpha = sample_bytes(layout.type);
    union {
        uint64_t word;
        uint8_t bytes[sizeof(uint64_t)];
    } mask, made, kept;
    const int64_t word_size = sizeof mask;
    for (int i = 0; i < word_size; i++)
        mask.bytes[i] = (i & (pixel - 1)) < pixel - alpha ? 0 : UINT8_MAX;
    const uint64_t is_alpha = mask.word;
    int64_t i = 0;
    for (; i + word_size <= size; i += word_size) {
        memcpy(&made.word, to + i, sizeof made);
        memcpy(&kept.word, from + i, sizeof kept);
        made.word = (made.word & ~is_alpha) | (kept.word & is_alpha);
        memcpy(to + i, &made.word, sizeof made);
    }
    for (; i < size; i++)
        if (mask.bytes[i % word_size])
            to[i] = from[i];
}

static void map_band(run_map *map, const struct op *op, const struct task *task, bool keep_alpha) {
    /* Few enough to stay in the first-level cache until their alpha is restored. */
    enum { PIXELS_AT_ONCE = 2048 };
    const struct layout in = op->in.layout, out = op->out.layout;
    const void *context = op->kind->survey ? task->state : op->params;
    const int per_pixel = in.channels == out.channels ? in.channels : 1;
    /* Rows without gaps are one long row, so that a thin image is vectorised too. */
    const bool joined =
        task->in.pitch == row_bytes(op->in) && task->out.pitch == row_bytes(op->out);
    const int64_t rows_at_once = joined ? row_count(task->out.rows) : 1;
    const int64_t length = op->in.width * rows_at_once;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y += rows_at_once) {
        for (int64_t x = 0; x < length; x += PIXELS_AT_ONCE) {
            const int64_t pixels = min64(length - x, PIXELS_AT_ONCE);
            uint8_t *to = view_row(&task->out, y) + x * pixel_bytes(out);
            const uint8_t *from = view_row(&task->in, y) + x * pixel_bytes(in);
            map(op, context, to, from, pixels * per_pixel);
            if (keep_alpha)
                restore_alpha(in, to, from, pixels * pixel_bytes(in));
        }
    }
}

void map_colour_samples(run_map *map, const struct op *op, const struct task *task) {
    map_band(map, op, task, has_alpha(op->in.layout.channels));
}

void map_all(run_map *map, const struct op *op, const struct task *task) {
    map_band(map, op, task, false);
}
