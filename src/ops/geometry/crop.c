#include <inttypes.h>

#include "kernels/ops/geometry/reorient.h"
#include "ops/geometry/geometry.h"

static struct row_range cropped_rows(const struct op *op, struct row_range out) {
    const struct crop_origin *origin = op->tables;
    return make_rows(origin->y + out.first, origin->y + out.end);
}

static void crop_band(const struct op *op, const struct task *task, void *scratch) {
    const struct crop_origin *origin = task->tables;
    struct view from = task->in;
    from.data += origin->x * pixel_bytes(op->in.layout);
    from.rows = make_rows(from.rows.first - origin->y, from.rows.end - origin->y);
    copy_rows(&task->out, &from, row_bytes(op->out));
}

static const struct op_kind crop_op = {
    .name = "crop", .input_rows = cropped_rows, .cpu = crop_band, .gpu = ON_GPU(launch_crop)};

struct rectangle centred_rectangle(struct shape image, int64_t width, int64_t height) {
    return (struct rectangle){max64(image.width - width, 0) / 2,
                              max64(image.height - height, 0) / 2, width, height};
}

bool lies_inside(struct rectangle area, struct shape image) {
    return area.x + area.width <= image.width && area.y + area.height <= image.height;
}

bool plan_crop(struct plan *plan, struct rectangle area, cuimg_error *error) {
    const struct shape in = plan->out;
    if (!lies_inside(area, in))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "%" PRId64 "x%" PRId64 "+%" PRId64 "+%" PRId64
                    " does not fit in an image of %" PRId64 "x%" PRId64,
                    area.width, area.height, area.x, area.y, in.width, in.height);
    if (area.width == in.width && area.height == in.height)
        return true;
    plan_shift(plan, (double)-area.x, (double)-area.y);
    struct op *op =
        plan_add(plan, &crop_op, (struct shape){area.width, area.height, in.layout}, error);
    const struct crop_origin origin = {area.x, area.y};
    return op && op_copy_tables(op, &origin, sizeof origin, error);
}
