#include "ops/histogram/sums.h"

#include <sys/param.h>

#include "core/vectorise.h"
#include "kernels/ops/histogram/sums.h"

enum { LANE_SAMPLES = SUM_LANES * MAX_CHANNELS };

/* Macros, since each sample type has the narrowest totals that a segment or a strip cannot
 * overflow. Lanes that a short segment leaves empty are passed over, which changes no sum. */
#define DEFINE_SEGMENT_SUMS(name, Sample, Total, Squares, field)                                   \
    SPECIALISED void name(const void *segment, int count, int channels,                            \
                          struct segment_sums *out) {                                              \
        const Sample *samples = segment;                                                           \
        const int stride = SUM_LANES * channels, used = MIN(count, stride);                        \
        Total total[LANE_SAMPLES];                                                                 \
        Squares squares[LANE_SAMPLES];                                                             \
        Sample min[LANE_SAMPLES], max[LANE_SAMPLES];                                               \
        for (int i = 0; i < used; i++) {                                                           \
            total[i] = 0, squares[i] = 0;                                                          \
            min[i] = max[i] = samples[i];                                                          \
        }                                                                                          \
        for (; count > 0; count -= stride, samples += stride) {                                    \
            for (int i = 0; i < MIN(count, stride); i++) {                                         \
                total[i] += samples[i];                                                            \
                squares[i] += (Total)samples[i] * samples[i];                                      \
                min[i] = MIN(samples[i], min[i]);                                                  \
                max[i] = MAX(samples[i], max[i]);                                                  \
            }                                                                                      \
        }                                                                                          \
        for (int half = stride / 2; half >= channels; half /= 2) {                                 \
            for (int i = 0; i < MIN(half, used - half); i++) {                                     \
                total[i] += total[i + half];                                                       \
                squares[i] += squares[i + half];                                                   \
                min[i] = MIN(min[i + half], min[i]);                                               \
                max[i] = MAX(max[i + half], max[i]);                                               \
            }                                                                                      \
        }                                                                                          \
        for (int c = 0; c < channels; c++)                                                         \
            out[c] =                                                                               \
                (struct segment_sums){{.field = total[c]}, {.field = squares[c]}, min[c], max[c]}; \
    }

#define DEFINE_STRIP_SUMS(name, Sample, Total, field)                                              \
    SPECIALISED void name(const struct view *strip, int64_t first, int count, union sum *out) {    \
        Total total[SAMPLES_AT_ONCE];                                                              \
        for (int i = 0; i < count; i++)                                                            \
            total[i] = 0;                                                                          \
        for (int64_t y = strip->rows.first; y < strip->rows.end; y++)                              \
            for (int i = 0; i < count; i++)                                                        \
                total[i] += ((const Sample *)view_row(strip, y))[first + i];                       \
        for (int i = 0; i < count; i++)                                                            \
            out[first + i].field = total[i];                                                       \
    }

enum { SAMPLES_AT_ONCE = 2048 };

_Static_assert(SEGMENT_PIXELS <= UINT32_MAX / (UINT8_MAX * UINT8_MAX) &&
                   SEGMENT_PIXELS <= UINT32_MAX / UINT16_MAX &&
                   STRIP_ROWS <= UINT16_MAX / UINT8_MAX,
               "the totals below cannot overflow");

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): only the first `used` lanes are read. */
DEFINE_SEGMENT_SUMS(sum_byte_segment, uint8_t, uint32_t, uint32_t, whole)
DEFINE_SEGMENT_SUMS(sum_word_segment, uint16_t, uint32_t, uint64_t, whole)
DEFINE_SEGMENT_SUMS(sum_float_segment, float, double, double, real)
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
DEFINE_STRIP_SUMS(sum_byte_strip, uint8_t, uint16_t, whole)
DEFINE_STRIP_SUMS(sum_word_strip, uint16_t, uint32_t, whole)
DEFINE_STRIP_SUMS(sum_float_strip, float, double, real)

SPECIALISED void sum_row(int channels, struct shape in, const uint8_t *row,
                         struct segment_sums *out) {
    for (int64_t x = 0; x < in.width; x += SEGMENT_PIXELS, out += channels) {
        const uint8_t *segment = row + x * pixel_bytes(in.layout);
        const int count = (int)min64(in.width - x, SEGMENT_PIXELS) * channels;
        if (in.layout.type == SAMPLE_U8)
            sum_byte_segment(segment, count, channels, out);
        else if (in.layout.type == SAMPLE_U16)
            sum_word_segment(segment, count, channels, out);
        else
            sum_float_segment(segment, count, channels, out);
    }
}

VECTORISED static void sum_rows(const struct op *op, const struct task *task, void *scratch) {
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++)
        sum_row(op->in.layout.channels, op->in, view_row(&task->in, y),
                (struct segment_sums *)view_row(&task->out, y));
}

static struct row_range strip_rows(const struct op *op, struct row_range out) {
    return rows_of_strips(out, op->in.height);
}

VECTORISED static void sum_columns(const struct op *op, const struct task *task, void *scratch) {
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        const struct view strip = view_band(&task->in, strip_rows(op, make_rows(y, y + 1)));
        union sum *out = (union sum *)view_row(&task->out, y);
        for (int64_t first = 0; first < op->out.width; first += SAMPLES_AT_ONCE) {
            const int count = (int)min64(op->out.width - first, SAMPLES_AT_ONCE);
            if (op->in.layout.type == SAMPLE_U8)
                sum_byte_strip(&strip, first, count, out);
            else if (op->in.layout.type == SAMPLE_U16)
                sum_word_strip(&strip, first, count, out);
            else
                sum_float_strip(&strip, first, count, out);
        }
    }
}

static const struct op_kind row_sums_op = {
    .name = "row sums", .cpu = sum_rows, .gpu = ON_GPU(launch_row_sums)};
static const struct op_kind column_sums_op = {.name = "column sums",
                                              .input_rows = strip_rows,
                                              .cpu = sum_columns,
                                              .gpu = ON_GPU(launch_column_sums)};

bool plan_sums(struct plan *plan, enum sums_axis axis, cuimg_error *error) {
    const struct shape in = plan->out;
    /* To the back ends a row of sums is a row of pixels, of any layout that is as large. */
    const struct layout word = make_layout(sizeof(union sum) / sizeof(float), SAMPLE_F32);
    const int64_t segment_words = sizeof(struct segment_sums) / sizeof(union sum);
    const int64_t segments = ceil_div(in.width, SEGMENT_PIXELS);
    const struct shape by_row = {segments * in.layout.channels * segment_words, in.height, word};
    const struct shape by_column = {in.width * in.layout.channels, ceil_div(in.height, STRIP_ROWS),
                                    word};
    plan->max_pixels = UINT64_MAX; /* which is a limit on pictures */
    return axis == SUMS_BY_ROW ? plan_add(plan, &row_sums_op, by_row, error)
                               : plan_add(plan, &column_sums_op, by_column, error);
}

enum sums_axis planned_axis(const struct plan *plan) {
    return plan->ops[plan->count - 1].kind == &row_sums_op ? SUMS_BY_ROW : SUMS_BY_COLUMN;
}
