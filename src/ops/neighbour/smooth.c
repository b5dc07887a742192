/* Walks down a strip of columns, narrow enough for its sums to stay in the nearest cache. Each row
 * is summed down the columns, then across them, and then divided. */

#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "kernels/ops/neighbour/smooth.h"
#include "ops/neighbour/filters.h"
#include "ops/point/gray.h"
#include "ops/point/premultiply.h"

enum {
    STRIP_SAMPLES = 1536,
    /* For the columns beside a strip. There is more than they need, to keep the rest aligned. */
    MARGIN = CACHE_LINE,
    LINE_SAMPLES = MARGIN + STRIP_SAMPLES + MARGIN,
    MAX_EDGE_SAMPLES = 2 * SMOOTH_RADIUS * MAX_CHANNELS,
};

/* Each array is used as one of the narrowest type that will do, since more of those fit a vector.
 */
struct scratch {
    /* What a column adds to an output two columns away, one column away, and in the column. */
    uint64_t outer[LINE_SAMPLES], inner[LINE_SAMPLES], middle[LINE_SAMPLES];
    uint64_t sums[STRIP_SAMPLES];
    int32_t divisors[STRIP_SAMPLES];
    uint32_t weighted[SMOOTH_SIDE][LINE_SAMPLES]; /* the last rows, with colour times alpha */
    uint32_t zeros[LINE_SAMPLES];                 /* stands in for a row that is left out */
};

/* Samples are counted from the strip's first. */
struct strip {
    const struct task *task;
    enum border border;
    struct layout layout;
    int64_t x;
    int samples;
    int first, end; /* the samples under the filter that are in the image */
    /* Those that are not, and the ones that stand in for them. */
    struct {
        int sample, source;
    } outside[MAX_EDGE_SAMPLES];
    int outside_count;
    /* Outputs whose divisor is smaller, with how many columns of each box they have. */
    struct {
        int sample;
        uint32_t box5, box3;
    } clipped[MAX_EDGE_SAMPLES];
    int clipped_count;
};

static const struct smooth_weights WEIGHTS = SMOOTH_WEIGHTS;

SPECIALISED uint64_t load(const void *array, int i, int size) {
    return size == 1   ? ((const uint8_t *)array)[i]
           : size == 2 ? ((const uint16_t *)array)[i]
           : size == 4 ? ((const uint32_t *)array)[i]
                       : ((const uint64_t *)array)[i];
}

SPECIALISED void store(void *array, int i, int size, uint64_t value) {
    if (size == 1)
        ((uint8_t *)array)[i] = (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)array)[i] = (uint16_t)value;
    else if (size == 4)
        ((uint32_t *)array)[i] = (uint32_t)value;
    else
        ((uint64_t *)array)[i] = value;
}

static uint32_t taps_inside(int64_t centre, int64_t length, int64_t radius) {
    return (uint32_t)(min64(centre, radius) + 1 + min64(length - 1 - centre, radius));
}

static void note_if_near_edge(struct strip *strip, int64_t x) {
    const int channels = strip->layout.channels, at = (int)(x - strip->x) * channels;
    const int64_t width = strip->task->in.width, source = border_index(x, width, strip->border);
    for (int c = 0; c < channels; c++) {
        if (x < 0 || x >= width) {
            strip->outside[strip->outside_count].sample = at + c;
            strip->outside[strip->outside_count++].source = (int)(source - strip->x) * channels + c;
        } else if (strip->border == BORDER_SKIP && at >= 0 && at < strip->samples &&
                   taps_inside(x, width, SMOOTH_RADIUS) < SMOOTH_SIDE) {
            strip->clipped[strip->clipped_count].sample = at + c;
            strip->clipped[strip->clipped_count].box5 = taps_inside(x, width, SMOOTH_RADIUS);
            strip->clipped[strip->clipped_count++].box3 = taps_inside(x, width, 1);
        }
    }
}

static void place_strip(struct strip *strip, int64_t x, int64_t pixels) {
    const int channels = strip->layout.channels;
    const int64_t width = strip->task->in.width, right = x + pixels + SMOOTH_RADIUS;
    strip->x = x;
    strip->samples = (int)pixels * channels;
    strip->first = -(int)min64(x, SMOOTH_RADIUS) * channels;
    strip->end = (int)(min64(right, width) - x) * channels;
    strip->outside_count = strip->clipped_count = 0;
    for (int64_t i = x - SMOOTH_RADIUS; i < SMOOTH_RADIUS; i++)
        note_if_near_edge(strip, i);
    for (int64_t i = max64(width - SMOOTH_RADIUS, SMOOTH_RADIUS); i < right; i++)
        note_if_near_edge(strip, i);
}

static uint32_t clipped_weight(const struct strip *strip, int i, int64_t y) {
    const int64_t height = strip->task->in.height;
    return WEIGHTS.box5 * strip->clipped[i].box5 * taps_inside(y, height, SMOOTH_RADIUS) +
           WEIGHTS.box3 * strip->clipped[i].box3 * taps_inside(y, height, 1) + WEIGHTS.centre;
}

/* `rows` start at strip->first, and have samples of `size` bytes. Their sums take twice that. */
SPECIALISED void sum_row(const struct strip *strip, const void *const rows[SMOOTH_SIDE], int size,
                         struct scratch *restrict scratch) {
    const int wide = 2 * size, next = strip->layout.channels, samples = strip->samples;
    const int first = MARGIN + strip->first, count = strip->end - strip->first;
    const void *r0 = rows[0], *r1 = rows[1], *r2 = rows[2], *r3 = rows[3], *r4 = rows[4];
    for (int i = 0; i < count; i++) {
        const uint64_t centre = load(r2, i, size);
        const uint64_t three = load(r1, i, size) + centre + load(r3, i, size);
        const uint64_t outer = WEIGHTS.box5 * (load(r0, i, size) + three + load(r4, i, size));
        const uint64_t inner = outer + WEIGHTS.box3 * three;
        store(scratch->outer, first + i, wide, outer);
        store(scratch->inner, first + i, wide, inner);
        store(scratch->middle, first + i, wide, inner + WEIGHTS.centre * centre);
    }
    const bool skip = strip->border == BORDER_SKIP;
    for (int i = 0; i < strip->outside_count; i++) {
        const int to = MARGIN + strip->outside[i].sample, from = MARGIN + strip->outside[i].source;
        store(scratch->outer, to, wide, skip ? 0 : load(scratch->outer, from, wide));
        store(scratch->inner, to, wide, skip ? 0 : load(scratch->inner, from, wide));
    }
    for (int i = MARGIN; i < MARGIN + samples; i++)
        store(scratch->sums, i - MARGIN, wide,
              load(scratch->outer, i - 2 * next, wide) + load(scratch->inner, i - next, wide) +
                  load(scratch->middle, i, wide) + load(scratch->inner, i + next, wide) +
                  load(scratch->outer, i + 2 * next, wide));
}

static uint8_t *strip_row(const struct strip *strip, const struct view *view, int64_t y,
                          int sample) {
    return view_row(view, y) +
           (strip->x * strip->layout.channels + sample) * sample_bytes(strip->layout.type);
}

SPECIALISED void divide_evenly(const void *restrict sums, void *restrict out, int first, int end,
                               uint32_t weight, int size) {
    for (int i = first; i < end; i++) {
        const uint64_t sum = load(sums, i, 2 * size) + weight / 2;
        store(out, i, size, size == 1 ? (uint16_t)sum / (uint16_t)weight : (uint32_t)sum / weight);
    }
}

SPECIALISED void smooth_opaque(const struct strip *strip, int size, struct scratch *scratch) {
    const struct view *in = &strip->task->in, *result = &strip->task->out;
    const uint32_t full_weight = smooth_row_weight(WEIGHTS, 0, 1, BORDER_REPLICATE);
    for (int64_t y = result->rows.first; y < result->rows.end; y++) {
        const void *rows[SMOOTH_SIDE];
        for (int i = 0; i < SMOOTH_SIDE; i++) {
            const int64_t row = border_index(y + i - SMOOTH_RADIUS, in->height, strip->border);
            rows[i] = row < 0 ? (void *)scratch->zeros : strip_row(strip, in, row, strip->first);
        }
        sum_row(strip, rows, size, scratch);
        uint8_t *out = strip_row(strip, result, y, 0);
        const uint32_t weight = smooth_row_weight(WEIGHTS, y, in->height, strip->border);
        if (weight == full_weight) /* a constant divisor becomes a multiplication */
            divide_evenly(scratch->sums, out, 0, strip->samples, full_weight, size);
        else
            divide_evenly(scratch->sums, out, 0, strip->samples, weight, size);
        for (int i = 0; i < strip->clipped_count; i++)
            divide_evenly(scratch->sums, out, strip->clipped[i].sample,
                          strip->clipped[i].sample + 1, clipped_weight(strip, i, y), size);
    }
}

SPECIALISED void weigh(void *restrict to, const void *restrict from, int count, int channels,
                       int size) {
    for (int at = 0; at < count; at += channels) {
        const uint32_t alpha = (uint32_t)load(from, at + channels - 1, size);
#pragma GCC unroll MAX_CHANNELS
        for (int c = 0; c < channels; c++) {
            const uint32_t product =
                c < channels - 1 ? (uint32_t)load(from, at + c, size) * alpha : alpha;
            store(to, at + c, 2 * size, product);
        }
    }
}

SPECIALISED void find_divisors(struct scratch *scratch, int count, uint32_t weight, int channels,
                               int size) {
    for (int at = 0; at < count; at += channels) {
        const int32_t alpha_sum = (int32_t)load(scratch->sums, at + channels - 1, 4 * size);
#pragma GCC unroll MAX_CHANNELS
        for (int c = 0; c < channels; c++)
            scratch->divisors[at + c] = c < channels - 1 ? alpha_sum : (int32_t)weight;
    }
}

/* Vectors divide only in floating point. The sums are below 2^22 for 8-bit samples and below 2^38
 * for 16-bit ones, so a float's or a double's quotient never rounds up to a whole number. */
SPECIALISED void divide_each(const struct scratch *restrict scratch, void *restrict out, int count,
                             int size) {
    for (int i = 0; i < count; i++) {
        const int32_t divisor = scratch->divisors[i] > 1 ? scratch->divisors[i] : 1;
        const uint64_t sum = load(scratch->sums, i, 4 * size) + (uint32_t)divisor / 2;
        store(out, i, size,
              (uint32_t)(size == 1 ? (int32_t)((float)(int32_t)sum / (float)divisor)
                                   : (int32_t)((double)(int64_t)sum / divisor)));
    }
}

SPECIALISED void smooth_by_alpha(const struct strip *strip, int size, struct scratch *scratch) {
    const struct view *in = &strip->task->in, *result = &strip->task->out;
    const int channels = strip->layout.channels, count = strip->end - strip->first;
    int64_t weighed = max64(result->rows.first - SMOOTH_RADIUS, 0);
    for (int64_t y = result->rows.first; y < result->rows.end; y++) {
        for (; weighed < min64(y + SMOOTH_RADIUS + 1, in->height); weighed++) {
            void *to = scratch->weighted[weighed % SMOOTH_SIDE];
            const void *from = strip_row(strip, in, weighed, strip->first);
            channels == 2 ? weigh(to, from, count, 2, size) : weigh(to, from, count, 4, size);
        }
        const void *rows[SMOOTH_SIDE];
        for (int i = 0; i < SMOOTH_SIDE; i++) {
            const int64_t row = border_index(y + i - SMOOTH_RADIUS, in->height, strip->border);
            rows[i] = row < 0 ? scratch->zeros : scratch->weighted[row % SMOOTH_SIDE];
        }
        sum_row(strip, rows, 2 * size, scratch);
        const uint32_t weight = smooth_row_weight(WEIGHTS, y, in->height, strip->border);
        channels == 2 ? find_divisors(scratch, strip->samples, weight, 2, size)
                      : find_divisors(scratch, strip->samples, weight, 4, size);
        for (int i = channels - 1; i < strip->clipped_count; i += channels)
            scratch->divisors[strip->clipped[i].sample] = (int32_t)clipped_weight(strip, i, y);
        divide_each(scratch, strip_row(strip, result, y, 0), strip->samples, size);
    }
}

VECTORISED static void smooth_strip(const struct strip *strip, struct scratch *scratch) {
    const bool bytes = strip->layout.type == SAMPLE_U8;
    if (has_alpha(strip->layout.channels))
        bytes ? smooth_by_alpha(strip, 1, scratch) : smooth_by_alpha(strip, 2, scratch);
    else
        bytes ? smooth_opaque(strip, 1, scratch) : smooth_opaque(strip, 2, scratch);
}

static void smooth_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct smooth_params *params = op->params;
    struct strip strip = {.task = task, .border = params->border, .layout = op->in.layout};
    const int64_t most_pixels = STRIP_SAMPLES / op->in.layout.channels;
    memset(((struct scratch *)scratch)->zeros, 0, sizeof(uint32_t[LINE_SAMPLES]));
    for (int64_t x = 0; x < op->in.width; x += most_pixels) {
        place_strip(&strip, x, min64(most_pixels, op->in.width - x));
        smooth_strip(&strip, scratch);
    }
}

static const struct op_kind smooth_op = {.name = "smooth",
                                         .input_rows = rows_within_radius,
                                         .cpu = smooth_cpu,
                                         .gpu = ON_GPU(launch_smooth)};

/* Saves the GPU a trip through its memory. On the CPU the gray rows are still in the cache. */
static const struct op_kind gray_smooth_op = {
    .name = "gray,smooth", .input_rows = rows_within_radius, .gpu = ON_GPU(launch_smooth)};

static bool plan_smooth_floats(struct plan *plan, enum border border, cuimg_error *error) {
    double weights[SMOOTH_SIDE * SMOOTH_SIDE];
    for (int i = 0; i < SMOOTH_SIDE * SMOOTH_SIDE; i++)
        weights[i] =
            smooth_tap_weight((struct smooth_weights)SMOOTH_WEIGHTS,
                              i % SMOOTH_SIDE - SMOOTH_RADIUS, i / SMOOTH_SIDE - SMOOTH_RADIUS);
    struct prepared_kernel *kernel =
        prepare_kernel(weights, SMOOTH_SIDE, SMOOTH_SIDE, 0, border, error);
    const bool ok = kernel && plan_premultiply(plan, error) &&
                    plan_convolution(plan, kernel, 0, true, error) &&
                    plan_unpremultiply(plan, error);
    free(kernel);
    return ok;
}

bool plan_smooth(struct plan *plan, enum border border, cuimg_error *error) {
    if (plan->out.layout.type == SAMPLE_F32)
        return plan_smooth_floats(plan, border, error);
    const struct shape out = plan->out;
    const bool fused =
        plan->backend == BACKEND_GPU && out.layout.channels == 1 && plan_take_back(plan, &gray_op);
    struct op *op = plan_add(plan, fused ? &gray_smooth_op : &smooth_op, out, error);
    struct smooth_params *params = op ? op_add_params(op, sizeof *params, error) : NULL;
    if (!params)
        return false;
    params->border = border;
    if (fused)
        op->step = gray_smooth_op.name;
    op->radius = SMOOTH_RADIUS;
    op->scratch_size = sizeof(struct scratch);
    return true;
}
