/* A band is cut into strips, narrow enough for a ring of bordered rows to stay in the
 * cache while it rolls down them. */
#include "ops/neighbour/neighbourhood.h"

#include <string.h>

#include "core/memory.h"
#include "core/vectorise.h"
#include "ops/point/alpha.h"
#include "ops/product/product_rows.h"

enum {
    /* Holds the ring, a line more for a digest to read, and the spare rows. */
    SCRATCH_BYTES = 256 << 10,
    /* Room for the border on each side of a line, which keeps the first sample aligned. */
    MARGIN_BYTES = 2 * CACHE_LINE,
};
_Static_assert(sizeof(float) * MAX_RADIUS * MAX_CHANNELS <= MARGIN_BYTES, "the border fits");

struct strip {
    const struct neighbourhood *neighbourhood;
    const struct op *op;
    const struct task *task;
    int line_count; /* of the ring */
    /* Of a pixel: in the image, once it is loaded, and once it is digested. */
    int64_t stored_bytes, loaded_bytes, ring_bytes;
    int64_t x;
    int pixels;
    uint8_t *lines[2 * MAX_RADIUS + MAX_ROWS_AT_ONCE];
    uint8_t *undigested;
    uint8_t *spare[MAX_ROWS_AT_ONCE]; /* for output that would overrun the band */
    struct stretch stretch;
};

VECTORISED static void copy_alpha(uint8_t *restrict to, const uint8_t *from, int pixels,
                                  struct layout layout) {
    restore_alpha(layout, to, from, (int64_t)pixels * layout.channels);
}

static int vectors_of(const struct strip *strip, int pixels) {
    return (int)ceil_div((int64_t)pixels * strip->op->in.layout.channels, STRETCH_VECTOR);
}

/* A call to memcpy would be much of the time that a narrow image takes. */
SPECIALISED void copy_pixel(uint8_t *to, const uint8_t *from, int64_t size) {
    if (size == sizeof(uint8_t))
        *to = *from;
    else if (size == sizeof(float))
        memcpy(to, from, sizeof(float));
    else
        memcpy(to, from, (size_t)size);
}

/* `origin` is where the row's pixel strip->x lies. */
SPECIALISED void fill_border(const struct strip *strip, uint8_t *origin, int64_t first,
                             int64_t end) {
    const int64_t size = strip->loaded_bytes, x0 = strip->x;
    for (int64_t x = first; x < end; x++) {
        const int64_t source = border_index(x, strip->op->in.width, strip->neighbourhood->border);
        if (source >= 0)
            copy_pixel(origin + (x - x0) * size, origin + (source - x0) * size, size);
    }
}

static void load_line(const struct strip *strip, uint8_t *line, int64_t y) {
    const struct view *in = &strip->task->in;
    const struct layout layout = strip->op->in.layout;
    const int64_t x = strip->x, radius = strip->neighbourhood->radius_x;
    const int64_t left = x - radius, right = x + strip->pixels + radius;
    const int64_t first = max64(left, 0), end = min64(right, in->width);
    const int64_t source = border_index(y, in->height, strip->neighbourhood->border);
    uint8_t *to = line + (first - x) * strip->loaded_bytes;
    if (source < 0)
        memset(to, 0, (size_t)((end - first) * strip->loaded_bytes));
    else if (strip->neighbourhood->as_float && layout.type != SAMPLE_F32)
        load_samples((float *)to, view_row(in, source), first * layout.channels,
                     (int)(end - first) * layout.channels, layout.type);
    else
        memcpy(to, view_row(in, source) + first * strip->stored_bytes,
               (size_t)((end - first) * strip->stored_bytes));
    fill_border(strip, line, left, first);
    fill_border(strip, line, end, right);
}

/* Moves the ring down by a row, so that its last line is row y. */
static void roll(struct strip *strip, int64_t y) {
    uint8_t *oldest = strip->lines[0];
    for (int i = 0; i < strip->line_count; i++)
        strip->lines[i] = i + 1 < strip->line_count ? strip->lines[i + 1] : oldest;
    if (y >= strip->task->out.rows.end + strip->op->radius)
        return;
    const struct neighbourhood *neighbourhood = strip->neighbourhood;
    load_line(strip, neighbourhood->digest ? strip->undigested : oldest, y);
    if (neighbourhood->digest)
        neighbourhood->digest(strip->op, strip->undigested, oldest,
                              vectors_of(strip, strip->pixels));
}

/* Makes `pixels` of the strip's rows from y on. `skipped`, the pixels before those, is whole
 * vectors. */
static void filter_stretch(struct strip *strip, int64_t y, int skipped, int pixels) {
    const struct neighbourhood *neighbourhood = strip->neighbourhood;
    const struct layout layout = strip->op->in.layout;
    const struct task *task = strip->task;
    struct stretch *stretch = &strip->stretch;
    stretch->x = strip->x + skipped;
    stretch->y = y;
    stretch->pixels = pixels;
    stretch->vectors = vectors_of(strip, pixels);
    for (int i = 0; i < strip->line_count; i++)
        stretch->in[i] = strip->lines[i] + skipped * strip->ring_bytes;

    const int64_t rows = min64(neighbourhood->rows_at_once, task->out.rows.end - y);
    const int64_t start = stretch->x * strip->stored_bytes, size = pixels * strip->stored_bytes;
    const bool exact = pixels * layout.channels % STRETCH_VECTOR == 0;
    for (int i = 0; i < neighbourhood->rows_at_once; i++)
        stretch->out[i] = exact && i < rows ? view_row(&task->out, y + i) + start : strip->spare[i];
    neighbourhood->filter(strip->op, stretch);
    for (int i = 0; i < rows; i++) {
        uint8_t *out = view_row(&task->out, y + i) + start;
        if (!exact)
            memcpy(out, strip->spare[i], (size_t)size);
        if (neighbourhood->keeps_alpha && has_alpha(layout.channels))
            copy_alpha(out, view_row(&task->in, y + i) + start, pixels, layout);
    }
}

static void filter_strip(struct strip *strip, uint8_t *scratch) {
    const int64_t length = round_up(strip->pixels, STRETCH_VECTOR) * strip->ring_bytes;
    const int64_t pitch = MARGIN_BYTES + length + MARGIN_BYTES;
    const int at_once = strip->neighbourhood->rows_at_once;
    memset(scratch, 0, (size_t)((strip->line_count + 1) * pitch));
    strip->lines[0] = scratch + MARGIN_BYTES;
    for (int i = 1; i < strip->line_count; i++)
        strip->lines[i] = strip->lines[i - 1] + pitch;
    strip->undigested = scratch + strip->line_count * pitch + MARGIN_BYTES;
    for (int i = 0; i < at_once; i++)
        strip->spare[i] = scratch + (strip->line_count + 1) * pitch + i * length;

    /* Whole vectors go straight to the output, and only the rest by way of the spare rows. */
    const int whole = strip->pixels - strip->pixels % STRETCH_VECTOR;
    const struct row_range rows = strip->task->out.rows;
    int64_t next = rows.first - strip->op->radius;
    for (int64_t y = rows.first; y < rows.end; y += at_once) {
        while (next < y + at_once + strip->op->radius)
            roll(strip, next++);
        if (whole > 0)
            filter_stretch(strip, y, 0, whole);
        if (whole < strip->pixels)
            filter_stretch(strip, y, whole, strip->pixels - whole);
    }
}

void filter_neighbourhoods(const struct neighbourhood *neighbourhood, const struct op *op,
                           const struct task *task, void *scratch) {
    const struct layout layout = op->in.layout;
    struct strip strip = {
        .neighbourhood = neighbourhood,
        .op = op,
        .task = task,
        .line_count = 2 * (int)op->radius + neighbourhood->rows_at_once,
        .loaded_bytes = neighbourhood->as_float ? layout.channels * (int64_t)sizeof(float)
                                                : pixel_bytes(layout),
        .stored_bytes = pixel_bytes(layout),
        .stretch.context = neighbourhood->context,
    };
    strip.ring_bytes = strip.loaded_bytes * (neighbourhood->digest ? neighbourhood->growth : 1);
    const int all_lines = strip.line_count + 1 + neighbourhood->rows_at_once;
    const int64_t fitting = (SCRATCH_BYTES / all_lines - 2 * MARGIN_BYTES) / strip.ring_bytes;
    const int64_t widest = fitting - fitting % STRETCH_VECTOR, width = op->in.width;
    const int64_t even = round_up(ceil_div(width, ceil_div(width, widest)), STRETCH_VECTOR);
    for (int64_t x = 0; x < width; x += even) {
        strip.x = x;
        strip.pixels = (int)min64(even, width - x);
        filter_strip(&strip, scratch);
    }
}

struct op *plan_neighbourhood(struct plan *plan, const struct op_kind *kind, int radius_y,
                              cuimg_error *error) {
    struct op *op = plan_add(plan, kind, plan->out, error);
    if (op) {
        op->radius = radius_y;
        op->scratch_size = SCRATCH_BYTES;
    }
    return op;
}
