/* subtract and divide. Their file is read once, and every plan borrows its pixels. */
#include "ops/point/calibrate.h"

#include <inttypes.h>

#include "formats/format.h"
#include "kernels/common/samples.h"
#include "ops/geometry/geometry.h"
#include "steps/step.h"

struct frame {
    struct shape shape;
    double mean;           /* of the colour samples */
    struct frame *upright; /* a copy, where the file has an orientation; else NULL */
    _Alignas(CACHE_LINE) uint8_t pixels[];
};

static struct view view_of(struct frame *frame) {
    const struct shape shape = frame->shape;
    return whole_view(shape, frame->pixels,
                      frame_pitch(shape.width, shape.layout.channels, shape.layout.type));
}

static struct frame *create_frame(struct shape shape, cuimg_error *error) {
    const int64_t pitch = frame_pitch(shape.width, shape.layout.channels, shape.layout.type);
    struct frame *frame = allocate_zeroed(1, sizeof *frame + (size_t)(pitch * shape.height), error);
    if (frame)
        frame->shape = shape;
    return frame;
}

static bool find_mean(struct frame *frame, cuimg_error *error) {
    const struct layout layout = frame->shape.layout;
    const struct view pixels = view_of(frame);
    const int colours = colour_channels(layout.channels);
    double sum = 0;
    for (int64_t y = 0; y < pixels.height; y++) {
        const uint8_t *row = view_row(&pixels, y);
        for (int64_t first = 0; first < pixels.width * layout.channels; first += layout.channels)
            for (int64_t i = first; i < first + colours; i++)
                sum += layout.type == SAMPLE_F32 ? ((const float *)row)[i]
                                                 : (double)load_sample(row, i, layout.type);
    }
    frame->mean = sum / (double)(pixels.width * pixels.height * colours);
    return isfinite(sum) || fail(error, CUIMG_ERROR_USAGE, "has a sample that is not finite");
}

static bool turn_upright(struct frame *frame, int orientation, cuimg_error *error) {
    struct plan plan = plan_start(frame->shape, BACKEND_CPU, DEFAULT_MAX_PIXELS);
    const bool ok = plan_orientation(&plan, (enum orientation)orientation, error) &&
                    (plan.count == 0 || (frame->upright = create_frame(plan.out, error)));
    if (frame->upright) {
        const struct task task = {view_of(frame), view_of(frame->upright), NULL, NULL};
        plan.ops->kind->cpu(plan.ops, &task, NULL);
        frame->upright->mean = frame->mean;
    }
    plan_free(&plan);
    return ok;
}

static bool decode_frame(struct step *step, struct decoder *decoder, cuimg_error *error) {
    struct frame *frame = step->prepared = create_frame(decoder->rows->shape, error);
    if (!frame)
        return false;
    const struct view pixels = view_of(frame);
    return decoder->rows->read(decoder->rows, &pixels, error) && find_mean(frame, error) &&
           turn_upright(frame, decoder->metadata.orientation, error);
}

static bool load_frame(struct step *step, cuimg_error *error) {
    const char *path = step->args[0].text;
    const struct read_options options = {.max_pixels = DEFAULT_MAX_PIXELS};
    struct buffer contents = {0};
    struct input input;
    struct decoder decoder = {0};
    const bool ok = input_open(&input, path, &contents, error) &&
                    decoder_open(&decoder, &input, &options, NULL, error) &&
                    decode_frame(step, &decoder, error);
    decoder_close(&decoder);
    input_close(&input);
    buffer_free(&contents);
    if (!ok) {
        error_prefix(error, "%.400s", path);
        error->remedy = CUIMG_REMEDY_NONE; /* the options apply only to the inputs */
        if (error->status != CUIMG_ERROR_MEMORY)
            error->status = CUIMG_ERROR_USAGE;
    }
    return ok;
}

static void release_frame(struct step *step) {
    free(((struct frame *)step->prepared)->upright);
}

static bool load_flat_field(struct step *step, cuimg_error *error) {
    return load_frame(step, error) &&
           (((const struct frame *)step->prepared)->mean != 0 ||
            fail(error, CUIMG_ERROR_USAGE, "%.400s has a mean of 0, which would leave only black",
                 step->args[0].text));
}

static bool plan_with_frame(const struct step *step, struct plan *plan,
                            enum calibration calibration, double factor, cuimg_error *error) {
    const struct frame *frame = step->prepared;
    if (frame->upright && !plan->no_orient)
        frame = frame->upright;
    const struct shape own = frame->shape, in = plan->out;
    if (own.width != in.width || own.height != in.height)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "%.400s is %" PRId64 "x%" PRId64 ", and the image %" PRId64 "x%" PRId64
                    "; they must have one size",
                    step->args[0].text, own.width, own.height, in.width, in.height);
    if (colour_channels(own.layout.channels) > colour_channels(in.layout.channels))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "%.400s is in colour, and the image is gray; put rgb before it",
                    step->args[0].text);
    const struct calibrate_params params = {calibration, (float)factor, own.layout.channels,
                                            own.layout.type};
    return plan_calibration(plan, params, frame->pixels, error);
}

/* How many of a dark frame's counts are white. The mean of many frames is often saved as floats
 * that are still counts, and no dark frame is brighter than white. */
static double white_of(const struct frame *dark, const struct plan *plan) {
    const struct layout layout = dark->shape.layout;
    if (layout.type == SAMPLE_F32 && dark->mean > 1)
        return plan->in.layout.white;
    return layout.type == plan->out.layout.type ? plan->counts_white : layout.white;
}

static bool plan_subtract(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_with_frame(step, plan, SUBTRACT_FRAME,
                           plan->out.layout.white / white_of(step->prepared, plan), error);
}

static bool plan_divide(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_with_frame(step, plan, DIVIDE_BY_FRAME,
                           ((const struct frame *)step->prepared)->mean, error);
}

const struct step_kind subtract_step = {
    .name = "subtract",
    .summary = "take away a dark frame",
    .definition =
        "Each colour sample x becomes x - d, where d is the file's at the same place. Integers "
        "stop at 0; put depth=float first to keep what lies below. The file has the image's size "
        "once both are upright (or both left as stored), "
        "and its colours or gray. One of another sample type is scaled from its white to the "
        "image's, except that floats whose mean is above 1 are counts of the input. Alpha is kept, "
        "and the file's is not used.",
    .params = {{.placeholder = "FILE",
                .type = PARAM_FILE,
                .required = true,
                .help = "the dark frame, in any format that cuimg reads"}},
    .takes_float = true,
    .examples = {"resize=144x96:filter=nearest,subtract=dark.png"},
    .prepare = load_frame,
    .release = release_frame,
    .plan = plan_subtract,
};

const struct step_kind divide_step = {
    .name = "divide",
    .summary = "correct for a flat field",
    .definition = "Each colour sample x becomes x m / f, within 1, where f is the file's at the "
                  "same place and m the mean of all its colour samples. Where f is 0 the result is "
                  "0. The file is as for subtract, and its scale does not matter. Alpha is kept.",
    .params = {{.placeholder = "FILE",
                .type = PARAM_FILE,
                .required = true,
                .help = "the flat field, with its own dark frame already taken away"}},
    .takes_float = true,
    .examples = {"resize=144x96:filter=nearest,divide=flat.png"},
    .prepare = load_flat_field,
    .release = release_frame,
    .plan = plan_divide,
};
