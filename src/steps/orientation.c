#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "kernels/reorient.h"
#include "steps/geometry.h"
#include "steps/pixel_size.h"

static const uint8_t *source_row(const struct view *in, int64_t y, struct reversal reverse) {
    return view_row(in, reverse.rows ? in->height - 1 - y : y);
}

SPECIALISED void reverse_items(int size, uint8_t *restrict to, const uint8_t *restrict from,
                               int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + (count - 1 - i) * size, (size_t)size);
}

/* A loop that runs backwards over threes is not vectorised. Reversing the samples is, and so is
 * turning the BGR that this leaves into RGB. */
SPECIALISED void reverse_triples(int size, uint8_t *restrict to, const uint8_t *restrict from,
                                 int64_t count, uint8_t *restrict scratch) {
    reverse_items(size, scratch, from, 3 * count);
    for (int64_t i = 0; i < count; i++)
        reverse_items(size, to + 3 * i * size, scratch + 3 * i * size, 3);
}

SPECIALISED void mirror_row(int size, uint8_t *to, const uint8_t *from, int64_t width,
                            void *scratch) {
    if (size % 3 == 0)
        reverse_triples(size / 3, to, from, width, scratch);
    else
        reverse_items(size, to, from, width);
}

VECTORISED static void flip_band(const struct op *op, const struct task *task, void *scratch) {
    const struct reversal reverse = *(const struct reversal *)op->params;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        const uint8_t *from = source_row(&task->in, y, reverse);
        uint8_t *to = view_row(&task->out, y);
        if (reverse.columns)
            WITH_PIXEL_SIZE(pixel_bytes(op->in.layout), mirror_row, to, from, op->in.width, scratch)
        else
            memcpy(to, from, (size_t)row_bytes(op->in));
    }
}

/* A transposition takes this many columns at a time, so that it uses all of each cache line. */
enum { TILE_COLUMNS = CACHE_LINE, TILE_ROWS = 8 };

/* Pixels that lie in rows a pitch apart. The pitch is negative where the rows run upwards. */
struct grid {
    uint8_t *data;
    int64_t pitch;
};

SPECIALISED void transpose_tile(int size, struct grid to, struct grid from, int columns, int rows) {
    uint8_t lines[TILE_COLUMNS * TILE_ROWS * MAX_CHANNELS * sizeof(float)];
    for (int x = 0; x < columns; x++)
        for (int y = 0; y < rows; y++)
            memcpy(lines + (x * rows + y) * size, from.data + y * from.pitch + x * size,
                   (size_t)size);
    for (int x = 0; x < columns; x++)
        memcpy(to.data + x * to.pitch, lines + x * rows * size, (size_t)(rows * size));
}

SPECIALISED void transpose_columns(int size, struct grid to, struct grid from, int columns,
                                   int64_t height) {
    for (int64_t y = 0; y < height; y += TILE_ROWS) {
        const struct grid to_tile = {to.data + y * size, to.pitch};
        const struct grid from_tile = {from.data + y * from.pitch, from.pitch};
        if (y + TILE_ROWS <= height)
            transpose_tile(size, to_tile, from_tile, columns, TILE_ROWS);
        else
            transpose_tile(size, to_tile, from_tile, columns, (int)(height - y));
    }
}

VECTORISED static void transpose_band(const struct op *op, const struct task *task, void *scratch) {
    const struct reversal reverse = *(const struct reversal *)op->params;
    const struct view *in = &task->in, *out = &task->out;
    const int size = pixel_bytes(op->in.layout);
    for (int64_t first = out->rows.first; first < out->rows.end; first += TILE_COLUMNS) {
        const int64_t end = min64(first + TILE_COLUMNS, out->rows.end);
        const int64_t column = reverse.columns ? in->width - end : first;
        const struct grid from = {(uint8_t *)source_row(in, 0, reverse) + column * size,
                                  reverse.rows ? -in->pitch : in->pitch};
        const struct grid to = {view_row(out, reverse.columns ? end - 1 : first),
                                reverse.columns ? -out->pitch : out->pitch};
        WITH_PIXEL_SIZE(size, transpose_columns, to, from, (int)(end - first), in->height)
    }
}

static const struct op_kind mirror_op = {
    .name = "mirror", .cpu = flip_band, .gpu = ON_GPU(launch_flip)};
static const struct op_kind flip_op = {
    .name = "flip", .input_rows = all_input_rows, .cpu = flip_band, .gpu = ON_GPU(launch_flip)};
static const struct op_kind transpose_op = {.name = "transpose",
                                            .input_rows = all_input_rows,
                                            .cpu = transpose_band,
                                            .gpu = ON_GPU(launch_transpose)};

static const struct {
    const struct op_kind *kind;
    struct reversal reverse;
} orientations[] = {
    [ORIENT_FLIP_H] = {&mirror_op, {.columns = true}},
    [ORIENT_TURN_180] = {&flip_op, {.columns = true, .rows = true}},
    [ORIENT_FLIP_V] = {&flip_op, {.rows = true}},
    [ORIENT_TRANSPOSE] = {&transpose_op, {0}},
    [ORIENT_TURN_90] = {&transpose_op, {.rows = true}},
    [ORIENT_TRANSVERSE] = {&transpose_op, {.columns = true, .rows = true}},
    [ORIENT_TURN_270] = {&transpose_op, {.columns = true}},
};

static void note_transposition(struct plan *plan) {
    const double scale_x = plan->scale_x;
    plan->scale_x = plan->scale_y;
    plan->scale_y = scale_x;
    plan->transposed = !plan->transposed;
}

bool plan_orientation(struct plan *plan, enum orientation orientation, cuimg_error *error) {
    if (orientation < ORIENT_FLIP_H || orientation > ORIENT_TURN_270)
        return true;
    const struct op_kind *kind = orientations[orientation].kind;
    const struct shape in = plan->out, transposed = {in.height, in.width, in.layout};
    struct op *op = plan_add(plan, kind, kind == &transpose_op ? transposed : in, error);
    struct reversal *reverse = op ? op_add_params(op, sizeof *reverse, error) : NULL;
    if (!reverse)
        return false;
    *reverse = orientations[orientation].reverse;
    if (kind == &transpose_op) {
        op->efficient_rows = TILE_COLUMNS;
        note_transposition(plan);
    } else {
        op->scratch_size = (size_t)row_bytes(in);
    }
    return true;
}
