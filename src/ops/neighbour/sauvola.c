#include "ops/neighbour/sauvola.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/common/samples.h"
#include "kernels/ops/neighbour/sauvola.h"

/* Pixels whose window sums are found, one after the other, before all are judged at once. */
enum { RUN = 256 };

/* For each x, the sums over the window's rows. */
struct columns {
    uint64_t *squares;
    uint32_t *samples;
    /* How often each of the first few counts in the window just left of a row. */
    uint32_t *times;
    int64_t counted;
};

struct sums {
    int64_t samples, squares;
};

static struct columns lay_out_columns(uint64_t *scratch, const struct slide *along) {
    uint32_t *samples = (uint32_t *)(scratch + along->length);
    struct columns columns = {scratch, samples, samples + along->length, 0};
    memset(columns.times, 0, (size_t)along->length * sizeof *columns.times);
    for (int64_t term = 0; term < slide_terms(along); term++) {
        const int64_t x = slide_term_place(along, -1, term);
        columns.times[x] += slide_term_times(along, term);
        columns.counted = max64(columns.counted, x + 1);
    }
    return columns;
}

SPECIALISED void start_columns(struct columns columns, const struct view *in,
                               const struct slide *down, int64_t y, enum sample_type type) {
    const int64_t width = in->width;
    memset(columns.squares, 0, (size_t)width * sizeof *columns.squares);
    memset(columns.samples, 0, (size_t)width * sizeof *columns.samples);
    for (int64_t term = 0; term < slide_terms(down); term++) {
        const uint8_t *row = view_row(in, slide_term_place(down, y, term));
        const uint32_t times = slide_term_times(down, term);
        for (int64_t x = 0; x < width; x++) {
            const uint32_t sample = load_sample(row, x, type);
            columns.samples[x] += sample * times;
            columns.squares[x] += (uint64_t)(sample * times) * sample;
        }
    }
}

SPECIALISED void slide_columns(struct columns columns, const struct view *in,
                               const struct slide *down, int64_t y, enum sample_type type) {
    const uint8_t *entering = view_row(in, slide_entering(down, y));
    const uint8_t *leaving = view_row(in, slide_leaving(down, y));
    for (int64_t x = 0, width = in->width; x < width; x++) {
        const uint32_t gain = load_sample(entering, x, type), loss = load_sample(leaving, x, type);
        columns.samples[x] += gain - loss;
        columns.squares[x] += (uint64_t)(gain * gain) - (uint64_t)(loss * loss);
    }
}

SPECIALISED void add_column(struct sums *sums, struct columns columns, int64_t x, int64_t times) {
    sums->samples += columns.samples[x] * times;
    sums->squares += (int64_t)columns.squares[x] * times;
}

/* An end of the window goes straight along the row, or back, until it meets an edge. */
struct walk {
    int64_t x, step, length;
};

SPECIALISED struct walk walk_from(int64_t x, int64_t next, int64_t width) {
    return (struct walk){x, next - x, next > x ? width - x : x + 1};
}

SPECIALISED void decide_row(struct sauvola_params params, struct columns columns,
                            struct slide along, const uint8_t *in, uint8_t *restrict out,
                            enum sample_type type) {
    struct sums sums = {0, 0};
    for (int64_t x = 0; x < columns.counted; x++)
        add_column(&sums, columns, x, columns.times[x]);
    for (int64_t first = 0; first < along.length; first += RUN) {
        const int64_t count = min64(RUN, along.length - first);
        double samples[RUN], squares[RUN];
        for (int64_t i = 0; i < count;) {
            const struct walk gain = walk_from(slide_entering(&along, first + i),
                                               slide_entering(&along, first + i + 1), along.length);
            const struct walk loss = walk_from(slide_leaving(&along, first + i),
                                               slide_leaving(&along, first + i + 1), along.length);
            const int64_t length = min64(count - i, min64(gain.length, loss.length));
            for (int64_t j = 0; j < length; j++, i++) {
                add_column(&sums, columns, gain.x + j * gain.step, 1);
                add_column(&sums, columns, loss.x + j * loss.step, -1);
                samples[i] = (double)sums.samples;
                squares[i] = (double)sums.squares;
            }
        }
        for (int64_t i = 0; i < count; i++)
            out[first + i] = sauvola_pixel(&params, (int)load_sample(in, first + i, type),
                                           samples[i], squares[i]);
    }
}

SPECIALISED void threshold_band(const struct sauvola_params *params, const struct task *task,
                                uint64_t *scratch, enum sample_type type) {
    const struct view *in = &task->in, *out = &task->out;
    const struct slide down = make_slide(in->height, params->radius);
    const struct slide along = make_slide(in->width, params->radius);
    const struct columns columns = lay_out_columns(scratch, &along);
    start_columns(columns, in, &down, out->rows.first, type);
    for (int64_t y = out->rows.first; y < out->rows.end; y++) {
        if (y > out->rows.first)
            slide_columns(columns, in, &down, y, type);
        decide_row(*params, columns, along, view_row(in, y), view_row(out, y), type);
    }
}

VECTORISED static void sauvola_cpu(const struct op *op, const struct task *task, void *scratch) {
    if (op->in.layout.type == SAMPLE_U8)
        threshold_band(op->params, task, scratch, SAMPLE_U8);
    else
        threshold_band(op->params, task, scratch, SAMPLE_U16);
}

/* The CPU keeps one row of column sums in its cache, where the GPU makes an image of them. */
static const struct op_kind whole_op = {
    .name = "sauvola", .input_rows = rows_within_radius, .cpu = sauvola_cpu};
static const struct op_kind columns_op = {.name = "sauvola columns",
                                          .input_rows = rows_within_radius,
                                          .gpu = ON_GPU(launch_sauvola_columns)};
static const struct op_kind rows_op = {.name = "sauvola rows", .gpu = ON_GPU(launch_sauvola_rows)};

static struct op *add_pass(struct plan *plan, const struct op_kind *kind, struct layout out,
                           const struct sauvola_params *params, cuimg_error *error) {
    struct op *op =
        plan_add(plan, kind, (struct shape){plan->out.width, plan->out.height, out}, error);
    if (!op || !op_add_params(op, sizeof *params, error))
        return NULL;
    memcpy(op->params, params, sizeof *params);
    if (kind->input_rows) {
        op->radius = params->radius;
        op->efficient_rows = 2 * params->radius; /* a band starts by summing a whole window */
    }
    return op;
}

bool plan_sauvola(struct plan *plan, int window, double k, cuimg_error *error) {
    const double area = (double)window * window;
    const double c = k / (plan->out.layout.white / 2.0 * area);
    const struct sauvola_params params = {window / 2, area, 1 - k, c * fabs(c)};
    const struct layout bilevel = make_layout(1, SAMPLE_U8);
    if (plan->backend == BACKEND_GPU) {
        /* The column sums are no picture, so their layout has no say in what counts as white. */
        const struct layout in = plan->out.layout;
        const struct layout words = {
            in.type == SAMPLE_U8 ? SAUVOLA_NARROW_WORDS : SAUVOLA_WIDE_WORDS, SAMPLE_F32, in.white};
        return add_pass(plan, &columns_op, words, &params, error) &&
               add_pass(plan, &rows_op, bilevel, &params, error);
    }
    struct op *op = add_pass(plan, &whole_op, bilevel, &params, error);
    if (op)
        op->scratch_size = (size_t)op->in.width * (sizeof(uint64_t) + 2 * sizeof(uint32_t));
    return op != NULL;
}
