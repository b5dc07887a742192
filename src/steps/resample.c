#include "steps/resample.h"

#include "core/vectorise.h"
#include "kernels/resample.h"
#include "kernels/shared/resample.h"

/* Pillow shrinks the height first when it is more than this many widths. */
enum { TALL_ASPECT = 100 };

int32_t fixed_point_weight(double weight) {
    return (int32_t)(weight * (1 << RESAMPLE_BITS) + (weight < 0 ? -0.5 : 0.5));
}

SPECIALISED void convert_row(const uint8_t *restrict in, uint8_t *restrict out, int64_t width,
                             int channels, bool undo) {
    for (int64_t at = 0; at < width * channels; at += channels) {
        const uint8_t alpha = out[at + channels - 1] = in[at + channels - 1];
        for (int c = 0; c < channels - 1; c++)
            out[at + c] =
                undo ? unpremultiplied(in[at + c], alpha) : premultiplied(in[at + c], alpha);
    }
}

SPECIALISED void convert_band(const struct op *op, const struct task *task, bool undo) {
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        if (op->in.layout.channels == 2)
            convert_row(view_row(&task->in, y), view_row(&task->out, y), op->in.width, 2, undo);
        else
            convert_row(view_row(&task->in, y), view_row(&task->out, y), op->in.width, 4, undo);
    }
}

VECTORISED static void premultiply(const struct op *op, const struct task *task, void *scratch) {
    convert_band(op, task, false);
}

VECTORISED static void unpremultiply(const struct op *op, const struct task *task, void *scratch) {
    convert_band(op, task, true);
}

static const struct op_kind premultiply_op = {
    .name = "premultiply", .cpu = premultiply, .gpu = ON_GPU(launch_premultiply)};
static const struct op_kind unpremultiply_op = {
    .name = "unpremultiply", .cpu = unpremultiply, .gpu = ON_GPU(launch_unpremultiply)};

/* Horizontally, then vertically. */
static bool plan_passes(struct plan *plan, const struct band_matrix *left,
                        const struct band_matrix *right, cuimg_error *error) {
    return plan->backend == BACKEND_GPU ? plan_resample_on_gpu(plan, left, right, error)
                                        : plan_resample_on_cpu(plan, left, right, error);
}

bool plan_resample(struct plan *plan, const struct band_matrix *left,
                   const struct band_matrix *right, cuimg_error *error) {
    const struct shape in = plan->out;
    const bool alpha = has_alpha(in.layout.channels);
    if (alpha && !plan_add(plan, &premultiply_op, in, error))
        return false;
    if (left && right && left->outputs < in.height && in.height > TALL_ASPECT * in.width) {
        if (!plan_passes(plan, left, NULL, error))
            return false;
        left = NULL;
    }
    return plan_passes(plan, left, right, error) &&
           (!alpha || plan_add(plan, &unpremultiply_op, plan->out, error));
}
