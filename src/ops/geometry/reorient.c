#include "ops/geometry/reorient.h"

#include <string.h>

#include "core/image.h"
#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "kernels/ops/geometry/reorient.h"
#include "ops/geometry/shuffle.h"

enum { TILE_ROWS = 32 };

/* Pixels in rows a pitch apart. The pitch is negative where the rows run upwards. */
struct grid {
    uint8_t *data;
    int64_t pitch;
};

SPECIALISED struct grid moved(struct grid grid, int size, int64_t x, int64_t y) {
    return (struct grid){grid.data + y * grid.pitch + x * size, grid.pitch};
}

static struct grid grid_of(const struct view *view, struct row_range rows, bool upwards) {
    return upwards ? (struct grid){view_row(view, rows.end - 1), -view->pitch}
                   : (struct grid){view_row(view, rows.first), view->pitch};
}

SPECIALISED void mirror_row(int size, uint8_t *restrict to, const uint8_t *restrict from,
                            int64_t width) {
    int64_t x = 0;
    /* The compiler vectorises the last loop by itself, but for pixels of three samples. */
    if (size % 3 == 0) {
#pragma GCC unroll 4
        for (; (width - x) * size >= VECTOR_BYTES; x += VECTOR_BYTES / size) {
            const vector pixels = load_vector(from + (width - x) * size - VECTOR_BYTES);
            store_vector(to + x * size, respace(pixels, VECTOR_BYTES - size, -size, size));
        }
    }
    for (; x < width; x++)
        memcpy(to + x * size, from + (width - 1 - x) * size, (size_t)size);
}

SPECIALISED void mirror_rows(int size, struct grid to, struct grid from, int64_t width,
                             int64_t height) {
    for (int64_t y = 0; y < height; y++)
        mirror_row(size, moved(to, size, 0, y).data, moved(from, size, 0, y).data, width);
}

VECTORISED static void flip_rows(const struct op *op, const struct task *task) {
    const struct reversal reverse = *(const struct reversal *)op->params;
    const struct row_range rows = task->out.rows;
    const struct row_range opposite = {op->in.height - rows.end, op->in.height - rows.first};
    const struct grid from = grid_of(&task->in, reverse.rows ? opposite : rows, reverse.rows);
    const struct grid to = grid_of(&task->out, rows, false);
    const int size = pixel_bytes(op->in.layout);
    const int64_t width = op->in.width;
    if (reverse.columns)
        WITH_PIXEL_SIZE(size, mirror_rows, to, from, width, row_count(rows))
    else
        copy_rows(&task->out, &(struct view){.data = from.data, .pitch = from.pitch, .rows = rows},
                  width * size);
}

void flip_band(const struct op *op, const struct task *task, void *scratch) {
    flip_rows(op, task);
}

/* While it is transposed, a pixel of three samples takes the room of four. */
SPECIALISED int slot_bytes(int size) {
    return size % 3 == 0 ? size / 3 * 4 : size;
}

/* Transposes a square that is a vector wide. Each round of interleaving moves one bit of a pixel's
 * row into its column. */
SPECIALISED void transpose_square(int size, struct grid to, struct grid from) {
    const int slot = slot_bytes(size), side = VECTOR_BYTES / slot;
    vector rows[VECTOR_BYTES], before[VECTOR_BYTES];
#pragma GCC unroll VECTOR_BYTES
    for (int y = 0; y < side; y++)
        rows[y] = respace(load_vector(moved(from, size, 0, y).data), 0, size, slot);
#pragma GCC unroll VECTOR_BYTES
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll VECTOR_BYTES
        for (int y = 0; y < side; y++)
            before[y] = rows[y];
#pragma GCC unroll VECTOR_BYTES
        for (int y = 0; y < side; y++)
            rows[y] = interleave(before[y / 2], before[(y + side) / 2], slot, y % 2);
    }
#pragma GCC unroll VECTOR_BYTES
    for (int y = 0; y < side; y++)
        store_vector(moved(to, size, 0, y).data, respace(rows[y], 0, slot, size));
}

/* Some columns of the input, with the `width` of what is left of its rows. */
struct strip {
    struct grid to, from;
    int64_t columns, width, height;
};

SPECIALISED void transpose_strip(int size, struct strip strip) {
    const int side = VECTOR_BYTES / slot_bytes(size);
    for (int64_t top = 0; top < strip.height; top += TILE_ROWS) {
        const int64_t bottom = min64(top + TILE_ROWS, strip.height);
        for (int64_t x = 0; x < strip.columns; x += side) {
            int64_t y = top;
            if (x + side <= strip.columns && (strip.width - x) * size >= VECTOR_BYTES)
                for (; y < bottom && (strip.height - y) * size >= VECTOR_BYTES; y += side)
                    transpose_square(size, moved(strip.to, size, y, x),
                                     moved(strip.from, size, x, y));
            for (; y < bottom; y++)
                for (int64_t i = x; i < min64(x + side, strip.columns); i++)
                    memcpy(moved(strip.to, size, y, i).data, moved(strip.from, size, i, y).data,
                           (size_t)size);
        }
    }
}

VECTORISED static void transpose(int size, const struct strip *strip) {
    WITH_PIXEL_SIZE(size, transpose_strip, *strip)
}

void transpose_pixels(const struct view *to, const struct view *from, int size) {
    transpose(size, &(struct strip){grid_of(to, to->rows, false), grid_of(from, from->rows, false),
                                    from->width, from->width, from->height});
}

static void transpose_rows(const struct op *op, const struct task *task, struct row_range rows) {
    const struct reversal reverse = *(const struct reversal *)op->params;
    const int size = pixel_bytes(op->in.layout);
    const int64_t column = reverse.columns ? op->in.width - rows.end : rows.first;
    const struct grid in = grid_of(&task->in, make_rows(0, op->in.height), reverse.rows);
    transpose(size, &(struct strip){grid_of(&task->out, rows, reverse.columns),
                                    moved(in, size, column, 0), row_count(rows),
                                    op->in.width - column, op->in.height});
}

void transpose_band(const struct op *op, const struct task *task, void *scratch) {
    const struct row_range rows = task->out.rows;
    for (int64_t y = rows.first; y < rows.end; y += TRANSPOSED_COLUMNS)
        transpose_rows(op, task, make_rows(y, min64(y + TRANSPOSED_COLUMNS, rows.end)));
}
