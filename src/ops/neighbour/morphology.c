#include "ops/neighbour/morphology.h"

#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "ops/point/pointwise.h"

/* Rows go through in pieces of this many bytes, which are whole pixels and stay in the cache. */
enum { PIECE_BYTES = 12 << 10, MAX_PIXEL_BYTES = MAX_CHANNELS * sizeof(float) };

typedef int32_t __attribute__((may_alias)) float_bits;

/* All that the passes do with samples, for one type and one extreme. Sizes are in bytes. */
struct picker {
    void (*of_four)(void *to, const uint8_t *const from[4], int64_t size);
    /* Takes `next` into `running`, and then `running` into `to`. */
    void (*advance)(void *to, void *running, const void *next, int64_t size);
};

#define SAME(x) (x)
#define DEFINE_PICKER(name, Sample, order, beats)                                                  \
    SPECIALISED Sample name##_of(Sample a, Sample b) {                                             \
        return a beats b ? a : b;                                                                  \
    }                                                                                              \
    VECTORISED static void name##_of_four(void *restrict to, const uint8_t *const from[4],         \
                                          int64_t size) {                                          \
        const Sample *a = (const Sample *)from[0], *b = (const Sample *)from[1],                   \
                     *c = (const Sample *)from[2], *d = (const Sample *)from[3];                   \
        for (size_t i = 0; i < (size_t)size / sizeof *a; i++)                                      \
            ((Sample *)to)[i] = order(name##_of(name##_of(order(a[i]), order(b[i])),               \
                                                name##_of(order(c[i]), order(d[i]))));             \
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
    static const struct picker name = {name##_of_four, name##_advance};

DEFINE_PICKER(least_8, uint8_t, SAME, <)
DEFINE_PICKER(greatest_8, uint8_t, SAME, >)
DEFINE_PICKER(least_16, uint16_t, SAME, <)
DEFINE_PICKER(greatest_16, uint16_t, SAME, >)
DEFINE_PICKER(least_float, float_bits, float_order, <)
DEFINE_PICKER(greatest_float, float_bits, float_order, >)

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
        picker->of_four(view_row(out, y), (const uint8_t *[]){top, top, rest, rest}, size);
    }
    for (int64_t y = first + 1; y <= last; y++)
        picker->advance(view_row(out, y), running, row_near(in, y + radius), size);
}

static void down_band(const struct op *op, const struct task *task, void *scratch) {
    const int64_t size = task->out.width * pixel_bytes(op->in.layout), side = 2 * op->radius + 1;
    const struct row_range rows = task->out.rows;
    for (int64_t y = rows.first; side == 3 && y < rows.end; y++) {
        const uint8_t *own = view_row(&task->in, y);
        const uint8_t *from[] = {row_near(&task->in, y - 1), own, own, row_near(&task->in, y + 1)};
        picker_of(op)->of_four(view_row(&task->out, y), from, size);
    }
    for (int64_t y = rows.first; side > 3 && y < rows.end; y += side) {
        struct view in = task->in;
        struct view out = view_band(&task->out, make_rows(y, min64(y + side, rows.end)));
        for (int64_t done = 0; done < size; done += PIECE_BYTES) {
            in.data = task->in.data + done;
            out.data = view_row(&task->out, y) + done;
            slide_down(op, &in, &out, min64(PIECE_BYTES, size - done), scratch);
        }
    }
}

/* Fills `size` bytes with copies of a pixel. */
static void repeat_pixel(uint8_t *to, int64_t size, const uint8_t *pixel, int64_t pixel_size) {
    memcpy(to, pixel, (size_t)min64(pixel_size, size));
    for (int64_t done = pixel_size; done < size; done *= 2)
        memcpy(to + done, to, (size_t)min64(done, size - done));
}

enum { LINE_BYTES = PIECE_BYTES + (MAX_MORPHOLOGY_SIDE + 3) * MAX_PIXEL_BYTES };

/* Along a row the running extremes would not vectorise. Each turn instead makes the windows up to
 * four times as long, so the longest takes five turns within the cache. */
static void widen_windows(const struct op *op, uint8_t *to, const uint8_t *from, int64_t size,
                          uint8_t (*lines)[LINE_BYTES]) {
    const int64_t pixel = pixel_bytes(op->in.layout);
    const int64_t side = ((const struct morphology_params *)op->params)->side;
    for (int64_t span = 1, turn = 0; span < side; span *= 4, turn++) {
        const int64_t next = min64(4 * span, side);
        const uint8_t *parts[4];
        for (int i = 0; i < 4; i++)
            parts[i] = from + min64(i * span, next - span) * pixel;
        uint8_t *line = next == side ? to : lines[turn % 2];
        picker_of(op)->of_four(line, parts, size + (side - next) * pixel);
        from = line;
    }
}

static void across_band(const struct op *op, const struct task *task, void *scratch) {
    uint8_t(*lines)[LINE_BYTES] = scratch;
    const int64_t pixel = pixel_bytes(op->in.layout), length = row_bytes(op->in);
    const int64_t margin = ((const struct morphology_params *)op->params)->side / 2 * pixel;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        const uint8_t *row = view_row(&task->in, y);
        for (int64_t done = 0; done < length; done += PIECE_BYTES) {
            const int64_t size = min64(PIECE_BYTES, length - done);
            const int64_t before = max64(margin - done, 0);
            const int64_t after = max64(done + size + margin - length, 0);
            const int64_t inside = size + 2 * margin - before - after;
            repeat_pixel(lines[1], before, row, pixel);
            memcpy(lines[1] + before, row + done - margin + before, (size_t)inside);
            repeat_pixel(lines[1] + before + inside, after, row + length - pixel, pixel);
            widen_windows(op, view_row(&task->out, y) + done, lines[1], size, lines);
        }
    }
}

static const struct op_kind down_op = {.name = "morphology down",
                                       .input_rows = rows_within_radius,
                                       .cpu = down_band,
                                       .gpu = ON_GPU(launch_morphology_down)};
static const struct op_kind across_op = {
    .name = "morphology across", .cpu = across_band, .gpu = ON_GPU(launch_morphology_across)};
static const struct op_kind square_op = {.name = "morphology 3x3",
                                         .input_rows = rows_within_radius,
                                         .gpu = ON_GPU(launch_morphology_3x3)};

static bool plan_pass(struct plan *plan, const struct op_kind *kind, enum extreme extreme, int side,
                      cuimg_error *error) {
    if (side == 1)
        return true;
    const struct morphology_params params = {side, extreme == GREATEST};
    struct op *op = plan_pointwise(plan, kind, plan->out.layout, &params, sizeof params, error);
    if (!op)
        return false;
    op->scratch_size = (size_t)2 * LINE_BYTES;
    if (kind->input_rows) {
        op->radius = side / 2;
        op->efficient_rows = side;
        op->columns_together = CACHE_LINE;
    }
    return true;
}

bool plan_morphology(struct plan *plan, enum extreme extreme, int width, int height,
                     cuimg_error *error) {
    if (plan->backend == BACKEND_GPU && width == 3 && height == 3)
        return plan_pass(plan, &square_op, extreme, width, error);
    return plan_pass(plan, &down_op, extreme, height, error) &&
           plan_pass(plan, &across_op, extreme, width, error);
}
