#include "ops/point/calibrate.h"

#include "kernels/ops/product/product_form.h"
#include "ops/point/alpha.h"
#include "ops/point/pointwise.h"

enum { RUN_PIXELS = 1024 };

/* Gives a float for each of the picture's samples. */
SPECIALISED void spread_frame(enum sample_type type, float *restrict to, int channels,
                              const uint8_t *restrict frame, int frame_channels, int64_t pixels) {
    for (int64_t i = 0; channels == frame_channels && i < pixels * channels; i++)
        to[i] = sample_as_float(frame, i, type);
    for (int c = 0; channels != frame_channels && c < channels; c++)
        for (int64_t x = 0; x < pixels; x++)
            to[x * channels + c] =
                sample_as_float(frame, x * frame_channels + frame_channel(c, frame_channels), type);
}

SPECIALISED void calibrate_samples(enum calibration calibration, enum sample_type type,
                                   const struct op *op, uint8_t *restrict to,
                                   const uint8_t *restrict from, const float *restrict frame,
                                   int64_t count) {
    const float factor = ((const struct calibrate_params *)op->params)->factor;
    const float white = (float)op->in.layout.white;
    for (int64_t i = 0; i < count; i++) {
        const float value =
            calibrated(calibration, sample_as_float(from, i, type), frame[i], factor);
        if (type == SAMPLE_F32)
            ((float *)to)[i] = sum_to_float(value);
        else
            store_sample(to, i, type, round_to_sample(value, white));
    }
}

SPECIALISED void calibrate_type(enum calibration calibration, const struct op *op, uint8_t *to,
                                const uint8_t *from, const float *frame, int64_t count) {
    if (op->in.layout.type == SAMPLE_U8)
        calibrate_samples(calibration, SAMPLE_U8, op, to, from, frame, count);
    else if (op->in.layout.type == SAMPLE_U16)
        calibrate_samples(calibration, SAMPLE_U16, op, to, from, frame, count);
    else
        calibrate_samples(calibration, SAMPLE_F32, op, to, from, frame, count);
}

VECTORISED_FMA static void calibrate_run(const struct op *op, float *restrict values, uint8_t *to,
                                         const uint8_t *from, const uint8_t *frame,
                                         int64_t pixels) {
    const struct calibrate_params *params = op->params;
    const int channels = op->in.layout.channels;
    if (params->frame_type == SAMPLE_U8)
        spread_frame(SAMPLE_U8, values, channels, frame, params->frame_channels, pixels);
    else if (params->frame_type == SAMPLE_U16)
        spread_frame(SAMPLE_U16, values, channels, frame, params->frame_channels, pixels);
    else
        spread_frame(SAMPLE_F32, values, channels, frame, params->frame_channels, pixels);
    if (params->calibration == SUBTRACT_FRAME)
        calibrate_type(SUBTRACT_FRAME, op, to, from, values, pixels * channels);
    else
        calibrate_type(DIVIDE_BY_FRAME, op, to, from, values, pixels * channels);
    restore_alpha(op->in.layout, to, from, pixels * channels);
}

/* Alpha is known by its place in the pixel, which vectorises without shuffles. */
#define SUBTRACT_COUNTS(Sample)                                                                    \
    for (Sample place = 0; count > 0;                                                              \
         count--, place++, to += sizeof place, from += sizeof place, frame += sizeof place) {      \
        const Sample x = *(const Sample *)from, any = *(const Sample *)frame;                      \
        const Sample dark = (Sample)(place & last) == alpha ? 0 : any;                             \
        *(Sample *)to = (Sample)((x > dark ? x : dark) - dark);                                    \
    }

VECTORISED static void subtract_counts(struct layout layout, uint8_t *restrict to,
                                       const uint8_t *restrict from, const uint8_t *restrict frame,
                                       int64_t count) {
    const uint8_t last = (uint8_t)(layout.channels - 1);
    const uint8_t alpha = has_alpha(layout.channels) ? last : MAX_CHANNELS;
    if (layout.type == SAMPLE_U8)
        SUBTRACT_COUNTS(uint8_t)
    else
        SUBTRACT_COUNTS(uint16_t)
}

static void calibrate_band(const struct op *op, const struct task *task, void *scratch) {
    const struct calibrate_params params = *(const struct calibrate_params *)op->params;
    const struct layout layout = op->in.layout;
    const int64_t width = op->in.width, size = pixel_bytes(layout);
    const int frame_size = params.frame_channels * sample_bytes(params.frame_type);
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        uint8_t *to = view_row(&task->out, y);
        const uint8_t *from = view_row(&task->in, y);
        const uint8_t *frame = (const uint8_t *)task->tables +
                               y * frame_pitch(width, params.frame_channels, params.frame_type);
        if (subtracts_counts(params, layout.type) && params.frame_channels == layout.channels)
            subtract_counts(layout, to, from, frame, width * layout.channels);
        else
            for (int64_t x = 0; x < width; x += RUN_PIXELS)
                calibrate_run(op, scratch, to + x * size, from + x * size, frame + x * frame_size,
                              min64(RUN_PIXELS, width - x));
    }
}

static const struct op_kind calibrate_op = {
    .name = "calibrate", .cpu = calibrate_band, .gpu = ON_GPU(launch_calibrate)};

bool plan_calibration(struct plan *plan, struct calibrate_params params, const void *frame,
                      cuimg_error *error) {
    const struct shape in = plan->out;
    const int64_t pitch = frame_pitch(in.width, params.frame_channels, params.frame_type);
    struct op *op = plan_pointwise(plan, &calibrate_op, in.layout, &params, sizeof params, error);
    if (!op)
        return false;
    op_borrow_tables(op, frame, (size_t)(pitch * in.height));
    op->scratch_size = sizeof(float) * RUN_PIXELS * MAX_CHANNELS;
    return true;
}
