/* The CPU walks down a strip of columns, narrow enough that the rows under the filter stay in the
 * nearest cache once they are converted to floats. */
#include "ops/product/separable.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/ops/product/separable.h"
#include "ops/product/product_rows.h"

enum {
    MAX_TAPS = 2 * MAX_SEPARABLE_RADIUS + 1,
    MIN_STRIP_SAMPLES = 6 * SUM_RUN, /* whole pixels of any layout */
    STRIP_HALOS = 12, /* a strip is this many radii wide, as it also sums the columns beside it */
};

struct strip {
    const struct separable_filter *filter;
    const struct task *task;
    int64_t x;
    int pixels;
    ptrdiff_t pitch; /* in floats, of each line below */
    float *ring;     /* the last 2 radius + 1 input rows, from column x - radius on */
    float *columns;  /* their sums */
    float *sums;
};

static int strip_pixels(const struct separable_filter *filter) {
    const int unit = MIN_STRIP_SAMPLES / filter->form.out.channels;
    return (int)round_up((int64_t)STRIP_HALOS * filter->radius, unit);
}

static ptrdiff_t line_pitch(const struct separable_filter *filter) {
    const int channels = filter->form.out.channels;
    return round_up((strip_pixels(filter) + 2 * (int64_t)filter->radius) * channels, SUM_RUN);
}

SPECIALISED void multiply_by_alpha(float *samples, int count, int channels) {
    for (int i = 0; i < count; i += channels)
        scale_colour(samples + i, channels, samples[i + channels - 1]);
}

/* Leaves alone the zeros that stand for columns outside the image. */
VECTORISED static void load_row(const struct strip *strip, int64_t y, float *line) {
    const struct product_form *form = &strip->filter->form;
    const int channels = form->out.channels, radius = strip->filter->radius;
    const int64_t first = max64(strip->x - radius, 0);
    const int64_t end = min64(strip->x + strip->pixels + radius, strip->task->in.width);
    const int count = (int)(end - first) * channels;
    float *to = line + (first - (strip->x - radius)) * channels;
    load_samples(to, view_row(&strip->task->in, y), first * channels, count, form->out.type);
    if ((form->alpha & ALPHA_MULTIPLIES) && channels == 2)
        multiply_by_alpha(to, count, 2);
    else if (form->alpha & ALPHA_MULTIPLIES)
        multiply_by_alpha(to, count, 4);
}

static void scale(float *sums, int count, float factor) {
    for (int i = 0; i < count; i++)
        sums[i] *= factor;
}

/* `rows` are those from y - radius to y + radius. */
static void sum_columns(const struct strip *strip, const float *const *rows, int64_t y) {
    const struct separable_filter *filter = strip->filter;
    const int radius = filter->radius;
    const int64_t height = strip->task->in.height;
    const int first = (int)max64(radius - y, 0);
    const int end = radius + 1 + (int)min64(radius, height - 1 - y);
    const int count = (strip->pixels + 2 * radius) * filter->form.out.channels;
    sum_taps(strip->columns, rows + first, filter->weights + first, end - first, count);
    if (end - first <= 2 * radius)
        scale(strip->columns, count, edge_scale(filter, y, height));
}

static void scale_edge_columns(const struct strip *strip, int64_t first, int64_t end) {
    const int channels = strip->filter->form.out.channels;
    for (int64_t x = max64(first, strip->x); x < min64(end, strip->x + strip->pixels); x++)
        scale(strip->sums + (x - strip->x) * channels, channels,
              edge_scale(strip->filter, x, strip->task->in.width));
}

static void filter_strip(const struct strip *strip) {
    const struct separable_filter *filter = strip->filter;
    const int radius = filter->radius, taps = 2 * radius + 1, channels = filter->form.out.channels;
    const struct view *out = &strip->task->out;
    const float *rows[2 * MAX_TAPS]; /* the ring twice over, so that any turn of it is a run */
    const float *neighbours[MAX_TAPS];
    for (int t = 0; t < taps; t++) {
        rows[t] = rows[taps + t] = strip->ring + t * strip->pitch;
        neighbours[t] = strip->columns + (ptrdiff_t)t * channels;
    }
    int turn = 0;
    for (int64_t y = out->rows.first - taps + 1; y < out->rows.end; y++) {
        if (y + radius >= 0 && y + radius < out->height)
            load_row(strip, y + radius, strip->ring + turn * strip->pitch);
        turn = turn + 1 < taps ? turn + 1 : 0;
        if (y < out->rows.first)
            continue;
        sum_columns(strip, rows + turn, y);
        sum_taps(strip->sums, neighbours, filter->weights, taps, strip->pixels * channels);
        scale_edge_columns(strip, 0, radius);
        scale_edge_columns(strip, max64(out->width - radius, radius), out->width);
        store_sums(&filter->form, strip->task, strip->x, y, strip->sums, strip->pixels);
    }
}

static void separable_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct separable_filter *filter = op->params;
    const int most_pixels = strip_pixels(filter);
    struct strip strip = {.filter = filter, .task = task, .pitch = line_pitch(filter)};
    strip.sums = scratch;
    strip.columns = strip.sums + strip.pitch;
    strip.ring = strip.columns + strip.pitch;
    for (; strip.x < op->out.width; strip.x += most_pixels) {
        strip.pixels = (int)min64(most_pixels, op->out.width - strip.x);
        if (strip.x == 0 || strip.x + most_pixels + filter->radius > op->out.width)
            memset(scratch, 0, op->scratch_size);
        filter_strip(&strip);
    }
}

static const struct op_kind separable_op = {.name = "separable filter",
                                            .sums = true,
                                            .input_rows = rows_within_radius,
                                            .cpu = separable_cpu,
                                            .gpu = ON_GPU(launch_separable),
                                            .cost = cost_by_rows};

static void normalise(struct separable_filter *filter, const double *weights) {
    const int radius = filter->radius;
    double side_sums[MAX_SEPARABLE_RADIUS + 1] = {weights[radius] / 2};
    for (int i = 1; i <= radius; i++)
        side_sums[i] = side_sums[i - 1] + weights[radius + i];
    const double total = 2 * side_sums[radius];
    for (int i = 0; i <= radius; i++)
        filter->side_sums[i] = (float)(side_sums[i] / total);
    for (int t = 0; t <= 2 * radius; t++)
        filter->weights[t] = (float)(weights[t] / total);
}

bool plan_separable_filter(struct plan *plan, const double *weights, int radius,
                           struct product_form form, cuimg_error *error) {
    struct op *op = plan_add(plan, &separable_op, plan->out, error);
    struct separable_filter *filter = op ? op_add_params(op, sizeof *filter, error) : NULL;
    if (!filter)
        return false;
    filter->form = form;
    filter->radius = radius;
    normalise(filter, weights);
    op->radius = radius;
    /* The ring, the sums of its columns, and those of the row. */
    op->scratch_size = (size_t)(2 * radius + 3) * (size_t)line_pitch(filter) * sizeof(float);
    return true;
}
