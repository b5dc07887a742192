#include "ops/neighbour/morphology.h"

#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "ops/point/pointwise.h"

/* Rows go through in pieces of this many bytes, which are whole pixels and stay in the cache. */
enum { PIECE_BYTES = 12 << 10, MAX_PIXEL_BYTES = MAX_CHANNELS * sizeof(float) };

typedef int32_t __attribute__((may_alias)) float_bits;

/* Up to this many rows or columns are compared directly. */
enum { FEW = 7 };

/* All that the passes do with samples, for one type and one extreme. Sizes are in bytes. */
struct picker {
    void (*among)(void *to, const uint8_t *const *from, int count, int64_t size); /* 3, 5 or 7 */
    /* Takes `next` into `running`, and then `running` into `to`. */
    void (*advance)(void *to, void *running, const void *next, int64_t size);
};

#define SAME(x) (x)
#define DEFINE_PICKER(name, Sample, order, beats)                                                  \
    SPECIALISED Sample name##_of(Sample a, Sample b) {                                             \
        return a beats b ? a : b;                                                                  \
    }                                                                                              \
    SPECIALISED void name##_loop(int count, void *restrict to,                                     \
                                 const uint8_t *const *restrict from, int64_t size) {              \
        for (size_t i = 0; i < (size_t)size / sizeof(Sample); i++) {                               \
            Sample best = order(((const Sample *)from[0])[i]);                                     \
            UNROLLED                                                                               \
            for (int n = 1; n < count; n++)                                                        \
                best = name##_of(best, order(((const Sample *)from[n])[i]));                       \
            ((Sample *)to)[i] = order(best);                                                       \
        }                                                                                          \
    }                                                                                              \
    VECTORISED static void name##_among(void *restrict to, const uint8_t *const *from, int count,  \
                                        int64_t size) {                                            \
        const uint8_t *own[FEW];                                                                   \
        for (int n = 0; n < FEW; n++)                                                              \
            own[n] = from[n < count ? n : 0];                                                      \
        count == 3   ? name##_loop(3, to, own, size)                                               \
        : count == 5 ? name##_loop(5, to, own, size)                                               \
                     : name##_loop(FEW, to, own, size);                                            \
    }                                                                                              \
    VECTORISED static void name##_advance(void *restrict to, void *restrict running,               \
                                          const void *restrict next, int64_t size) {               \
        for (size_t i = 0; i < (size_t)size / sizeof(Sample); i++) {                               \
            const Sample so_far =                                                                  \
                name##_of(order(((Sample *)running)[i]), order(((const Sample *)next)[i]));        \
            ((Sample *)running)[i] = order(so_far);                                                \
            ((Sample *)to)[i] = order(name##_of(order(((Sample *)to)[i]), so_far));                \
        }                                                                                          \
    }                                                                                              \
    static const struct picker name = {name##_among, name##_advance};

DEFINE_PICKER(least_8, uint8_t, SAME, <)
DEFINE_PICKER(greatest_8, uint8_t, SAME, >)
DEFINE_PICKER(least_16, uint16_t, SAME, <)
DEFINE_PICKER(greatest_16, uint16_t, SAME, >)
DEFINE_PICKER(least_float, float_bits, ordered_bits, <)
DEFINE_PICKER(greatest_float, float_bits, ordered_bits, >)

static const struct picker *picker_of(const struct op *op) {
    static const struct picker *const pickers[][2] = {
        [SAMPLE_U8] = {&least_8, &greatest_8},
        [SAMPLE_U16] = {&least_16, &greatest_16},
        [SAMPLE_F32] = {&least_float, &greatest_float}};
    return pickers[op->in.layout.type][((const struct morphology_params *)op->params)->greatest];
}

/* The nearest row that is there is in the same windows as one that is not. */
static const uint8_t *row_near(const struct view *in, int64_t y) {
    return view_row(in, clamp64(y, 0, in->height - 1));
}

/* Makes `size` bytes of each row of `out`, which is no taller than the window. */
static void slide_down(const struct op *op, const struct view *in, const struct view *out,
                       int64_t size, uint8_t *running) {
    const struct picker *picker = picker_of(op);
    const int64_t first = out->rows.first, last = out->rows.end - 1, radius = op->radius;
    /* The rows that all the windows share come first, and then the suffixes, from the shortest. */
    const int64_t shared_end = min64(first + radius + 1, in->height);
    const uint8_t *below = row_near(in, last - radius);
    memcpy(view_row(out, last), below, (size_t)size);
    memcpy(running, below, (size_t)size);
    for (int64_t y = max64(last - radius, 0) + 1; y < shared_end; y++)
        picker->advance(view_row(out, last), running, view_row(in, y), size);
    for (int64_t y = last - 1; y >= first; y--) {
        const uint8_t *top = row_near(in, y - radius), *rest = view_row(out, y + 1);
        picker->among(view_row(out, y), (const uint8_t *[]){top, rest, rest}, 3, size);
    }
    for (int64_t y = first + 1; y <= last; y++)
        picker->advance(view_row(out, y), running, row_near(in, y + radius), size);
}

static void down_band(const struct op *op, const struct task *task, void *scratch) {
    const int64_t size = task->out.width * pixel_bytes(op->in.layout), side = 2 * op->radius + 1;
    const struct row_range rows = task->out.rows;
    for (int64_t y = rows.first; y < rows.end; y += side) {
        struct view in = task->in;
        struct view out = view_band(&task->out, make_rows(y, min64(y + side, rows.end)));
        for (int64_t done = 0; done < size; done += PIECE_BYTES) {
            in.data = task->in.data + done;
            out.data = view_row(&task->out, y) + done;
            slide_down(op, &in, &out, min64(PIECE_BYTES, size - done), scratch);
        }
    }
}

/* Fills `size` bytes with copies of a pixel that lies outside them. */
static void repeat_pixel(uint8_t *to, int64_t size, const uint8_t *pixel, int64_t pixel_size) {
    memcpy(to, pixel, (size_t)min64(pixel_size, size));
    for (int64_t done = pixel_size; done < size; done *= 2)
        memcpy(to + done, to, (size_t)min64(done, size - done));
}

enum { LINE_BYTES = PIECE_BYTES + (MAX_MORPHOLOGY_SIDE + 3) * MAX_PIXEL_BYTES };

/* Along a row the running extremes would not vectorise. Each turn instead makes the windows several
 * times as long, so that the longest takes five turns, all within the cache. */
static void widen_windows(const struct op *op, uint8_t *to, int64_t size,
                          uint8_t (*lines)[LINE_BYTES]) {
    const int64_t pixel = pixel_bytes(op->in.layout);
    const int64_t side = ((const struct morphology_params *)op->params)->side;
    for (int64_t span = 1, turn = 0; span < side; turn++) {
        const int count = side > FEW * span ? 5 : (int)ceil_div(side, span) | 1;
        const int64_t next = min64(count * span, side);
        const uint8_t *parts[FEW];
        for (int i = 0; i < count; i++)
            parts[i] = lines[turn % 2] + min64(i * span, next - span) * pixel;
        picker_of(op)->among(next == side ? to : lines[1 - turn % 2], parts, count,
                             size + (side - next) * pixel);
        span = next;
    }
}

/* Some bytes of row y, or of the extremes of the few rows around it. */
static void load_line(const struct op *op, uint8_t *to, const struct view *in, int64_t y,
                      int64_t first, int64_t size) {
    const int count = 2 * (int)op->radius + 1;
    const uint8_t *rows[FEW] = {0};
    for (int i = 0; i < count; i++)
        rows[i] = row_near(in, y - op->radius + i) + first;
    if (count == 1)
        memcpy(to, view_row(in, y) + first, (size_t)size);
    else
        picker_of(op)->among(to, rows, count, size);
}

static void across_band(const struct op *op, const struct task *task, void *scratch) {
    uint8_t(*lines)[LINE_BYTES] = scratch;
    const int64_t pixel = pixel_bytes(op->in.layout), length = row_bytes(op->in);
    const int64_t margin = ((const struct morphology_params *)op->params)->side / 2 * pixel;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        for (int64_t done = 0; done < length; done += PIECE_BYTES) {
            const int64_t size = min64(PIECE_BYTES, length - done);
            const int64_t before = max64(margin - done, 0);
            const int64_t after = max64(done + size + margin - length, 0);
            const int64_t inside = size + 2 * margin - before - after;
            uint8_t *start = lines[0] + before, *end = start + inside;
            load_line(op, start, &task->in, y, done - margin + before, inside);
            repeat_pixel(lines[0], before, start, pixel);
            repeat_pixel(end, after, end - pixel, pixel);
            widen_windows(op, view_row(&task->out, y) + done, size, lines);
        }
    }
}

static const struct op_kind down_op = {.name = "morphology down",
                                       .input_rows = rows_within_radius,
                                       .cpu = down_band,
                                       .gpu = ON_GPU(launch_morphology_down)};
static const struct op_kind across_op = {.name = "morphology across",
                                         .input_rows = rows_within_radius,
                                         .cpu = across_band,
                                         .gpu = ON_GPU(launch_morphology_across)};
static const struct op_kind square_op = {.name = "morphology square",
                                         .input_rows = rows_within_radius,
                                         .gpu = ON_GPU(launch_morphology_square)};

static bool plan_pass(struct plan *plan, const struct op_kind *kind, enum extreme extreme, int side,
                      int height, cuimg_error *error) {
    if (side == 1)
        return true;
    const struct morphology_params params = {side, extreme == GREATEST};
    struct op *op = plan_pointwise(plan, kind, plan->out.layout, &params, sizeof params, error);
    if (!op)
        return false;
    op->scratch_size = (size_t)2 * LINE_BYTES;
    op->radius = height / 2;
    if (kind == &down_op) {
        op->efficient_rows = height;
        op->columns_together = CACHE_LINE;
    }
    return true;
}

bool plan_morphology(struct plan *plan, enum extreme extreme, int width, int height,
                     cuimg_error *error) {
    if (plan->backend == BACKEND_GPU && width == height && width <= 5)
        return plan_pass(plan, &square_op, extreme, width, height, error);
    if (plan->backend == BACKEND_CPU && width > 1 && height <= FEW)
        return plan_pass(plan, &across_op, extreme, width, height, error);
    return plan_pass(plan, &down_op, extreme, height, height, error) &&
           plan_pass(plan, &across_op, extreme, width, 1, error);
}
