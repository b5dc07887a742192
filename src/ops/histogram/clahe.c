#include "ops/histogram/clahe.h"

#include "ops/point/pointwise.h"

enum { RUN = 256, BYTE_BINS = 256, COPIES = 4 };

/* Calls a SPECIALISED `function` with the channels and the type as constants. */
#define WITH_CHANNELS(channels, function, ...)                                                     \
    ((channels) == 1   ? function(1, __VA_ARGS__)                                                  \
     : (channels) == 2 ? function(2, __VA_ARGS__)                                                  \
     : (channels) == 3 ? function(3, __VA_ARGS__)                                                  \
                       : function(4, __VA_ARGS__))
#define WITH_LAYOUT(layout, function, ...)                                                         \
    ((layout).type == SAMPLE_U8                                                                    \
         ? WITH_CHANNELS((layout).channels, function, SAMPLE_U8, __VA_ARGS__)                      \
         : WITH_CHANNELS((layout).channels, function, SAMPLE_U16, __VA_ARGS__))

/* Raising one count again and again waits for memory each time, so 8-bit neighbours go to
 * different copies of the bins. */
SPECIALISED void count_row(int channels, enum sample_type type, uint32_t *restrict bins,
                           const uint8_t *restrict row, int64_t first, int64_t end, int64_t width) {
    const int64_t inside = min64(end, width);
    int64_t x = first;
    for (; x + COPIES <= inside; x += COPIES) {
        UNROLLED
        for (int i = 0; i < COPIES; i++)
            bins[(type == SAMPLE_U8 ? i * BYTE_BINS : 0) + tone_of(row, x + i, channels, type)] +=
                is_visible(row, x + i, channels, type);
    }
    for (; x < end; x++) {
        const int64_t source = border_index(x, width, BORDER_MIRROR);
        bins[tone_of(row, source, channels, type)] += is_visible(row, source, channels, type);
    }
}

VECTORISED static void make_curve(uint16_t *restrict curve, uint32_t *restrict histogram,
                                  uint32_t bins, double limit) {
    uint32_t pixels = 0, kept = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        pixels += histogram[bin];
    const uint32_t most = most_in_a_bin(limit, pixels, bins);
#pragma GCC unroll 4
    for (uint32_t bin = 0; bin < bins; bin++)
        histogram[bin] = kept += histogram[bin] < most ? histogram[bin] : most;
    const struct refill refill = make_refill(pixels, kept, bins);
    for (int32_t bin = 0; bin < (int32_t)bins; bin++)
        curve[bin] = curve_at(bin, (int32_t)histogram[bin], refill);
}

static size_t histogram_size(enum sample_type type) {
    return sizeof(uint32_t) * (type == SAMPLE_U8 ? COPIES * BYTE_BINS : bin_count(type));
}

static void survey_tile(const struct op *op, const struct task *task, int64_t tile, void *scratch) {
    const struct clahe_params *params = op->params;
    const struct clahe_tile *size = op->tables;
    const struct layout layout = op->in.layout;
    const int64_t left = tile % params->across * size->width;
    const int64_t top = tile / params->across * size->height;
    uint32_t *histogram = memset(scratch, 0, histogram_size(layout.type));
    for (int64_t y = top; y < top + size->height; y++) {
        const uint8_t *row = view_row(&task->in, border_index(y, op->in.height, BORDER_MIRROR));
        WITH_LAYOUT(layout, count_row, histogram, row, left, left + size->width, op->in.width);
    }
    for (int i = BYTE_BINS; layout.type == SAMPLE_U8 && i < COPIES * BYTE_BINS; i++)
        histogram[i % BYTE_BINS] += histogram[i];
    const uint32_t bins = bin_count(layout.type);
    make_curve((uint16_t *)task->state + tile * bins, histogram, bins, params->limit);
}

/* Some pixels of a row, between the centres of the same four tiles. */
struct cell_run {
    int count;
    const uint16_t *curves[4];
    float across[RUN], down;
    uint16_t old[RUN], values[4][RUN], tones[RUN];
};

SPECIALISED void read_tones(int channels, enum sample_type type, struct cell_run *restrict run,
                            const uint8_t *restrict from) {
    for (int i = 0; i < run->count; i++)
        run->old[i] = (uint16_t)tone_of(from, i, channels, type);
}

SPECIALISED void write_tones(int channels, enum sample_type type, const struct cell_run *run,
                             uint8_t *restrict to, const uint8_t *restrict from) {
    for (int64_t i = 0; i < run->count; i++) {
        UNROLLED
        for (int c = 0; c < channels; c++) {
            const uint32_t sample = load_sample(from, i * channels + c, type);
            store_sample(to, i * channels + c, type,
                         c < colour_channels(channels)
                             ? with_tone(sample, run->old[i], run->tones[i], full_white(type))
                             : sample);
        }
    }
}

static void look_up(struct cell_run *restrict run) {
    const uint16_t *a = run->curves[0], *b = run->curves[1], *c = run->curves[2],
                   *d = run->curves[3];
    for (int i = 0; i < run->count; i++) {
        const size_t old = run->old[i];
        run->values[0][i] = a[old];
        run->values[1][i] = b[old];
        run->values[2][i] = c[old];
        run->values[3][i] = d[old];
    }
}

VECTORISED static void equalise_run(struct layout layout, struct cell_run *restrict run,
                                    uint8_t *to, const uint8_t *from) {
    WITH_LAYOUT(layout, read_tones, run, from);
    look_up(run);
    for (int i = 0; i < run->count; i++) {
        const float values[] = {run->values[0][i], run->values[1][i], run->values[2][i],
                                run->values[3][i]};
        run->tones[i] = (uint16_t)blend_curves(values, run->across[i], run->down);
    }
    WITH_LAYOUT(layout, write_tones, run, to, from);
}

/* Takes the columns from x on that share their tiles, and returns those. */
static struct between take_columns(const struct op *op, struct cell_run *run, int64_t x) {
    const int32_t tiles = ((const struct clahe_params *)op->params)->across;
    const float per_column = ((const struct clahe_tile *)op->tables)->per_column;
    const struct between first = tiles_around((int32_t)x, per_column, tiles);
    for (run->count = 0; run->count < min64(RUN, op->in.width - x); run->count++) {
        const struct between next = tiles_around((int32_t)x + run->count, per_column, tiles);
        if (next.before != first.before || next.after != first.after)
            break;
        run->across[run->count] = next.share;
    }
    return first;
}

/* Goes down a run at a time, so that four curves at most are in use. */
static void clahe_band(const struct op *op, const struct task *task, void *scratch) {
    const struct clahe_params *params = op->params;
    const float per_row = ((const struct clahe_tile *)op->tables)->per_row;
    const struct layout layout = op->in.layout;
    struct cell_run run;
    for (int64_t x = 0; x < op->in.width; x += run.count) {
        const struct between columns = take_columns(op, &run, x);
        for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
            const struct between rows = tiles_around((int32_t)y, per_row, params->down);
            for (int n = 0; n < 4; n++) {
                const int64_t tile = nearby_tile(n, columns, rows, params->across);
                run.curves[n] = (const uint16_t *)task->state + tile * bin_count(layout.type);
            }
            run.down = rows.share;
            equalise_run(layout, &run, view_row(&task->out, y) + x * pixel_bytes(layout),
                         view_row(&task->in, y) + x * pixel_bytes(layout));
        }
    }
}

static double clahe_cost(const struct op *op) {
    return 2.0 / op->in.layout.channels;
}

static const struct survey clahe_survey = {.make_part = survey_tile,
                                           .gpu = ON_GPU(launch_clahe_survey)};
static const struct op_kind clahe_op = {.name = "clahe",
                                        .input_rows = all_input_rows,
                                        .cpu = clahe_band,
                                        .gpu = ON_GPU(launch_clahe),
                                        .survey = &clahe_survey,
                                        .cost = clahe_cost};

/* Unless the tiles divide both sides, OpenCV lengthens both, by up to a pixel for each tile. */
static struct clahe_tile tile_of(struct shape in, struct clahe_params params) {
    const bool lengthened = in.width % params.across || in.height % params.down;
    const int64_t width = in.width / params.across + lengthened;
    const int64_t height = in.height / params.down + lengthened;
    return (struct clahe_tile){width, height, 1 / (float)width, 1 / (float)height};
}

bool plan_clahe(struct plan *plan, struct clahe_params params, cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    const struct clahe_tile tile = tile_of(plan->out, params);
    if (tile.width * tile.height > INT32_MAX)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "a tile can have at most %d pixels; ask for more tiles", INT32_MAX);
    struct op *op = plan_pointwise(plan, &clahe_op, layout, &params, sizeof params, error);
    if (!op || !op_add_tables(op, sizeof tile, error))
        return false;
    *(struct clahe_tile *)op->tables = tile;
    const size_t bin_size =
        sizeof(uint16_t) + (plan->backend == BACKEND_GPU ? sizeof(uint32_t) : 0);
    op->survey_parts = (int64_t)params.across * params.down;
    op->state_size = (size_t)op->survey_parts * bin_count(layout.type) * bin_size;
    op->scratch_size = histogram_size(layout.type);
    op->efficient_rows = 32;
    return true;
}
