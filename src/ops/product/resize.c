#include "ops/product/resize.h"
#include "ops/point/premultiply.h"
#include "ops/product/banded.h"
#include "ops/product/resample.h"

enum {
    /* Beyond this shrink, weights of 22 bits no longer sum to one. */
    MAX_FIXED_POINT_SHRINK = 4096,
    /* Beyond this one, few tiles would be left to share a product of both sides at once. */
    MAX_JOINT_SHRINK = 128,
    LEAST_FIRST_SHRINK = 8,
    /* Tables of up to this size are made however thin the image is. */
    AFFORDABLE_TABLE_BYTES = 32 << 20,
    /* Smaller images come in many sizes, and gain more from sharing the launches of the plain
     * passes, with their small tables, than from a faster kernel. */
    LARGE_PIXELS = 1 << 20,
    TENSOR_TABLE_BYTES = 128, /* roughly, for each sample along a side */
};

struct resizing {
    struct sampling across, down;
    bool vertical_first;
};

static struct sampling sampling_of(enum resize_filter filter, int64_t inputs, int64_t length,
                                   int64_t skipped, int64_t outputs) {
    static const double supports[RESIZE_NEAREST + 1] = {
        [RESIZE_LANCZOS] = 3, [RESIZE_BICUBIC] = 2, [RESIZE_BILINEAR] = 1, [RESIZE_BOX] = 0.5};
    const double step = (double)inputs / (double)length, stretch = fmax(step, 1);
    filter = length == inputs ? RESIZE_BOX : filter;
    return (struct sampling){filter,     inputs, skipped, outputs, step, supports[filter] * stretch,
                             1 / stretch};
}

/* Every output takes one whole input. */
static struct sampling unchanged_side(int64_t length) {
    return sampling_of(RESIZE_BOX, length, length, 0, length);
}

static bool changes(const struct sampling *side) {
    return side->step != 1 || side->outputs != side->inputs;
}

static void pick_nearest(int32_t *indices, const struct sampling *side) {
    /* Repeated addition, not a product: the two round differently. */
    double position = side->step / 2;
    for (int64_t i = -side->skipped; i < side->outputs; i++) {
        if (i >= 0)
            indices[i] = (int32_t)min64((int64_t)position, side->inputs - 1);
        position += side->step;
    }
}

static bool plan_nearest(struct plan *plan, const struct resizing *resizing, cuimg_error *error) {
    int32_t *indices = plan_gather(plan, resizing->across.outputs, resizing->down.outputs, error);
    if (indices) {
        pick_nearest(indices, &resizing->across);
        pick_nearest(indices + resizing->across.outputs, &resizing->down);
    }
    return indices != NULL;
}

static double image_bytes(const struct resizing *resizing, struct layout layout) {
    const struct sampling *across = &resizing->across, *down = &resizing->down;
    return fmax((double)across->inputs * (double)down->inputs,
                (double)across->outputs * (double)down->outputs) *
           pixel_bytes(layout);
}

static bool is_thin(const struct resizing *resizing, struct layout layout, size_t weight_size) {
    double tables = 0;
    for (int i = 0; i < 2; i++) {
        const struct sampling *side = i ? &resizing->down : &resizing->across;
        tables += (double)side->outputs *
                  (double)(sizeof(struct band) + (size_t)most_taps(side) * weight_size);
    }
    return tables > fmax(AFFORDABLE_TABLE_BYTES, 2 * image_bytes(resizing, layout));
}

static bool is_large_on_gpu(const struct plan *plan, const struct resizing *resizing) {
    const struct layout layout = plan->out.layout;
    return plan->backend == BACKEND_GPU && !is_thin(resizing, layout, sizeof(int32_t)) &&
           image_bytes(resizing, layout) >= (double)LARGE_PIXELS * layout.channels;
}

static bool suits_tensor_cores(const struct plan *plan, const struct resizing *resizing) {
    const struct sampling *across = &resizing->across, *down = &resizing->down;
    const int64_t sides = max64(across->inputs, across->outputs) * plan->out.layout.channels +
                          max64(down->inputs, down->outputs);
    return is_large_on_gpu(plan, resizing) && fmax(across->step, down->step) > 1 &&
           (double)sides * TENSOR_TABLE_BYTES <=
               fmax(AFFORDABLE_TABLE_BYTES, 4 * image_bytes(resizing, plan->out.layout));
}

static bool suits_short_bands(const struct plan *plan, const struct resizing *resizing) {
    return is_large_on_gpu(plan, resizing) && plan->out.layout.channels > 1 &&
           !resizing->vertical_first && has_short_bands(&resizing->across) &&
           has_short_bands(&resizing->down);
}

static bool plan_on_tensor_cores(struct plan *plan, const struct resizing *resizing,
                                 cuimg_error *error) {
    const struct sampling *across = &resizing->across, *down = &resizing->down;
    if (!changes(across) || !changes(down) ||
        (!resizing->vertical_first && down->step <= MAX_FUSED_SHRINK))
        return plan_tensor_passes(plan, across, down, error);
    const bool first = resizing->vertical_first;
    const struct sampling width = unchanged_side(first ? across->inputs : across->outputs),
                          height = unchanged_side(first ? down->outputs : down->inputs);
    return plan_tensor_passes(plan, first ? &width : across, first ? down : &height, error) &&
           plan_tensor_passes(plan, first ? across : &width, first ? &height : down, error);
}

static bool plan_fixed_passes(struct plan *plan, const struct resizing *resizing,
                              cuimg_error *error) {
    const struct product_form form = {.out = plan->out.layout};
    const bool thin = is_thin(resizing, form.out, sizeof(int32_t));
    bool ok = true;
    for (int pass = 0; ok && pass < 2; pass++) {
        const bool vertical = resizing->vertical_first == (pass == 0);
        const struct sampling *side = vertical ? &resizing->down : &resizing->across;
        if (changes(side))
            ok = thin ? plan_thin_pass(plan, side, vertical, true, form, error)
                      : plan_pass(plan, side, vertical, error);
    }
    return ok;
}

static bool plan_fixed_point(struct plan *plan, const struct resizing *resizing,
                             cuimg_error *error) {
    if (suits_short_bands(plan, resizing))
        return plan_short_bands(plan, &resizing->across, &resizing->down, error);
    return plan_premultiply(plan, error) &&
           (suits_tensor_cores(plan, resizing) ? plan_on_tensor_cores
                                               : plan_fixed_passes)(plan, resizing, error) &&
           plan_unpremultiply(plan, error);
}

static bool plan_thin_in_float(struct plan *plan, const struct resizing *resizing,
                               cuimg_error *error) {
    const struct product_form form = average_form(plan->out.layout);
    const bool both = changes(&resizing->across) && changes(&resizing->down);
    const bool vertical = both ? resizing->vertical_first : changes(&resizing->down);
    const struct sampling *first = vertical ? &resizing->down : &resizing->across,
                          *second = vertical ? &resizing->across : &resizing->down;
    if (!both)
        return plan_thin_pass(plan, first, vertical, false, form, error);
    return plan_thin_pass(plan, first, vertical, false, entering_form(form), error) &&
           plan_thin_pass(plan, second, !vertical, false, leaving_form(form), error);
}

static bool fill_matrix(struct band_matrix *matrix, const struct sampling *side,
                        cuimg_error *error) {
    if (!band_matrix_create(matrix, side->outputs, weight_count(side) + WEIGHT_RUN, error))
        return false;
    matrix->weight_count = 0;
    for (int64_t i = 0; i < side->outputs; i++) {
        struct band *band = &matrix->bands[i];
        *band = taps_of(side, i);
        band->offset = (uint32_t)matrix->weight_count;
        weigh_band(side, i, *band, matrix->weights + band->offset);
        matrix->weight_count += band->count;
    }
    return true;
}

static bool plan_products(struct plan *plan, const struct resizing *resizing,
                          const struct band_matrix *left, const struct band_matrix *right,
                          cuimg_error *error) {
    const struct product_form form = average_form(plan->out.layout);
    /* Negative taps can cancel a sum of alpha further than floats between the sides would bear. */
    if (!left || !right || form.alpha != ALPHA_UNWEIGHTED ||
        resizing->down.step <= MAX_JOINT_SHRINK)
        return plan_banded_product(plan, left, right, form, error);
    /* Rows are the easier to share out, so they go first where that leaves a small image. */
    const struct matrix_pair down = {.left = left}, across = {.right = right};
    return resizing->across.step >= LEAST_FIRST_SHRINK
               ? plan_two_products(plan, across, down, form, error)
               : plan_two_products(plan, down, across, form, error);
}

static bool plan_in_float(struct plan *plan, const struct resizing *resizing, cuimg_error *error) {
    /* Each weight is held twice while the operation takes its copy. */
    if (is_thin(resizing, plan->out.layout, 2 * sizeof(double)))
        return plan_thin_in_float(plan, resizing, error);
    struct band_matrix rows = {0}, columns = {0};
    struct band_matrix *left = changes(&resizing->down) ? &rows : NULL,
                       *right = changes(&resizing->across) ? &columns : NULL;
    const bool ok = (!left || fill_matrix(left, &resizing->down, error)) &&
                    (!right || fill_matrix(right, &resizing->across, error)) &&
                    plan_products(plan, resizing, left, right, error);
    band_matrix_free(&rows);
    band_matrix_free(&columns);
    return ok;
}

static bool plan_operations(struct plan *plan, const struct planned_resize *resize,
                            cuimg_error *error) {
    const struct shape in = plan->out;
    const enum resize_filter filter = (enum resize_filter)resize->filter;
    const int64_t rows_lost = in.height - resize->height, columns_lost = in.width - resize->width;
    const struct resizing resizing = {
        sampling_of(filter, in.width, resize->width, resize->kept.x, resize->kept.width),
        sampling_of(filter, in.height, resize->height, resize->kept.y, resize->kept.height),
        /* Pillow's rule. The order shows, since 8-bit samples are rounded between the passes. */
        .vertical_first = rows_lost > 0 && rows_lost > 2 * columns_lost};
    if (filter == RESIZE_NEAREST)
        return plan_nearest(plan, &resizing, error);
    const bool fixed_point =
        same_layout(in.layout, make_layout(in.layout.channels, SAMPLE_U8)) &&
        fmax(resizing.across.step, resizing.down.step) <= MAX_FIXED_POINT_SHRINK;
    return (fixed_point ? plan_fixed_point : plan_in_float)(plan, &resizing, error);
}

static bool plan_and_remember(struct plan *plan, struct planned_resize resize, cuimg_error *error) {
    const uint32_t counts_white = plan->counts_white; /* which floats on the way reset */
    resize.first_op = plan->count;
    if (!plan_operations(plan, &resize, error))
        return false;
    plan->counts_white = counts_white;
    plan->last_resize = resize;
    return true;
}

bool plan_resize(struct plan *plan, enum resize_filter filter, int64_t width, int64_t height,
                 struct rectangle kept, cuimg_error *error) {
    if (width == plan->out.width && height == plan->out.height)
        return plan_crop(plan, kept, error);
    const double scale_x = (double)width / (double)plan->out.width,
                 scale_y = (double)height / (double)plan->out.height;
    plan->scale_x *= scale_x;
    plan->scale_y *= scale_y;
    plan_move(plan, (struct transform){
                        {{scale_x, 0, (double)-kept.x}, {0, scale_y, (double)-kept.y}}, true});
    return check_dimensions(width, height, plan->max_pixels, error) &&
           plan_and_remember(plan, (struct planned_resize){filter, width, height, kept, 0}, error);
}

bool plan_crop_of_resize(struct plan *plan, struct rectangle area, cuimg_error *error) {
    struct planned_resize resize = plan->last_resize;
    if (resize.width == 0 || !lies_inside(area, plan->out))
        return plan_crop(plan, area, error);
    plan_shift(plan, (double)-area.x, (double)-area.y);
    plan->step = plan->ops[resize.first_op].step;
    while (plan->count > resize.first_op)
        plan_take_back(plan, plan->ops[plan->count - 1].kind);
    resize.kept =
        (struct rectangle){resize.kept.x + area.x, resize.kept.y + area.y, area.width, area.height};
    return plan_and_remember(plan, resize, error);
}
