#include <ctype.h>
#include <inttypes.h>

#include "core/memory.h"
#include "kernels/ops/geometry/reorient.h"
#include "ops/geometry/geometry.h"
#include "steps/step.h"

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

bool plan_crop(struct plan *plan, struct rectangle area, cuimg_error *error) {
    const struct shape in = plan->out;
    if (area.x + area.width > in.width || area.y + area.height > in.height)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "%" PRId64 "x%" PRId64 "+%" PRId64 "+%" PRId64
                    " does not fit in an image of %" PRId64 "x%" PRId64,
                    area.width, area.height, area.x, area.y, in.width, in.height);
    if (area.width == in.width && area.height == in.height)
        return true;
    struct op *op =
        plan_add(plan, &crop_op, (struct shape){area.width, area.height, in.layout}, error);
    struct crop_origin *origin = op ? op_add_tables(op, sizeof *origin, error) : NULL;
    if (origin)
        *origin = (struct crop_origin){area.x, area.y};
    return origin != NULL;
}

struct crop {
    struct rectangle area;
    bool centred;
};

/* Each of these takes its part from the start of *text, and tells whether it was there. */
static bool take_sign(const char **text, char sign) {
    const bool found = tolower((unsigned char)**text) == sign;
    *text += found;
    return found;
}

static bool take_pixels(const char **text, int64_t least, int64_t *pixels) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *pixels = strtoll(*text, &end, 10);
    *text = end;
    return *pixels >= least && *pixels <= MAX_SIDE;
}

static bool parse_crop(const char *text, struct crop *crop) {
    struct rectangle *area = &crop->area;
    if (!take_pixels(&text, 1, &area->width) || !take_sign(&text, 'x') ||
        !take_pixels(&text, 1, &area->height))
        return false;
    crop->centred = !*text;
    return crop->centred || (take_sign(&text, '+') && take_pixels(&text, 0, &area->x) &&
                             take_sign(&text, '+') && take_pixels(&text, 0, &area->y) && !*text);
}

static bool prepare_crop(struct step *step, cuimg_error *error) {
    step->prepared = allocate_zeroed(1, sizeof(struct crop), error);
    if (!step->prepared)
        return false;
    return parse_crop(step->args[0].text, step->prepared) ||
           fail(error, CUIMG_ERROR_USAGE,
                "the value must be WxH or WxH+X+Y in whole pixels, such as 640x480+10+20, with "
                "sides from 1 to %" PRId64 ", not '%.200s'",
                MAX_SIDE, step->args[0].text);
}

static bool plan_crop_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct crop *crop = step->prepared;
    const struct rectangle area = crop->area;
    return plan_crop(
        plan, crop->centred ? centred_rectangle(plan->out, area.width, area.height) : area, error);
}

const struct step_kind crop_step = {
    .name = "crop",
    .summary = "cut out a rectangle",
    .definition = "Keeps W by H pixels, from column X and row Y on, counted from 0 at the top "
                  "left. Without an offset the rectangle is centred: X is (width - W) / 2 and Y is "
                  "(height - H) / 2, both rounded down. An image that does not hold the whole "
                  "rectangle is an error.",
    .params = {{.placeholder = "WxH[+X+Y]",
                .type = PARAM_TEXT,
                .required = true,
                .help = "the size, and the offset of the top left corner"}},
    .takes_float = true,
    .examples = {"crop=100x60", "crop=61x3+7+1", "crop=1x1"},
    .prepare = prepare_crop,
    .plan = plan_crop_step,
    .only_moves_pixels = always_moves_pixels,
};
