#include "formats/png/interlace.h"

#include <string.h>

#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "formats/png/inflate.h"
#include "formats/png/unfilter.h"
#include "formats/read_ahead.h"

static const struct pass {
    int x, y, step_x, step_y;
} PASSES[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
              {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};

struct deinterlacer {
    const struct png_file *png;
    uint8_t *rows;
    int64_t pitch;
    struct row_source *stream; /* with a row for each byte, since scanlines differ in length */
    int64_t consumed;
    struct buffer lines; /* the scanline above a block, then the block */
};

static int64_t pass_width(const struct png_file *png, struct pass pass) {
    return ceil_div(png->width - pass.x, pass.step_x);
}

/* A pass without columns has no scanlines either. */
static struct shape scanlines_of(const struct png_file *png, struct pass pass) {
    const int64_t width = pass_width(png, pass);
    return (struct shape){1 + ceil_div(width * pixel_bits(png), 8),
                          width > 0 ? ceil_div(png->height - pass.y, pass.step_y) : 0,
                          make_layout(1, SAMPLE_U8)};
}

SPECIALISED void spread_bytes(int size, uint8_t *restrict to, const uint8_t *restrict from,
                              int64_t count, struct pass pass) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (pass.x + i * pass.step_x) * size, from + i * size, (size_t)size);
}

/* The first pixel of a byte comes in an earlier pass than the others, or just before them. */
static void spread_bits(int bits, uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                        struct pass pass) {
    const unsigned highest = UINT8_MAX & ~(UINT8_MAX >> bits);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t source = (uint64_t)(i * bits);
        const uint64_t target = (uint64_t)((pass.x + i * pass.step_x) * bits);
        const unsigned pixel = (unsigned)from[source / 8] << source % 8 & highest;
        to[target / 8] = (uint8_t)(target % 8 ? to[target / 8] | pixel >> target % 8 : pixel);
    }
}

static void spread_row(const struct png_file *png, uint8_t *to, const uint8_t *from,
                       struct pass pass) {
    const int64_t count = pass_width(png, pass);
    if (pass.step_x == 1)
        memcpy(to, from, (size_t)stored_row_bytes(png));
    else if (pixel_bits(png) < 8)
        spread_bits(pixel_bits(png), to, from, count, pass);
    else
        WITH_PIXEL_SIZE(pixel_bits(png) / 8, spread_bytes, to, from, count, pass)
}

static bool read_block(struct deinterlacer *state, const struct view *block, cuimg_error *error) {
    struct view bytes = whole_view(state->stream->shape, block->data, 1);
    bytes.rows =
        make_rows(state->consumed, state->consumed + row_count(block->rows) * block->pitch);
    state->consumed = bytes.rows.end;
    if (!state->stream->read(state->stream, &bytes, error))
        return false;
    if (unfilter_scanlines(block, (int)ceil_div(pixel_bits(state->png), 8), error))
        return true;
    error_prefix(error, "in one of the interlaced passes");
    return false;
}

static bool read_pass(struct deinterlacer *state, struct pass pass, cuimg_error *error) {
    const struct shape shape = scanlines_of(state->png, pass);
    const int64_t step = min64(scanlines_at_once(shape.width), shape.height);
    if (!buffer_reserve(&state->lines, (size_t)((step + 1) * shape.width), error))
        return false;
    uint8_t *above = memset(state->lines.data, 0, (size_t)shape.width);
    struct view block = whole_view(shape, above + shape.width, shape.width);
    for (int64_t top = 0; top < shape.height; top += step) {
        block.rows = make_rows(top, min64(top + step, shape.height));
        if (!read_block(state, &block, error))
            return false;
        for (int64_t y = top; y < block.rows.end; y++)
            spread_row(state->png, state->rows + (pass.y + y * pass.step_y) * state->pitch,
                       view_row(&block, y) + 1, pass);
        memcpy(above, view_row(&block, block.rows.end - 1), (size_t)shape.width);
    }
    return true;
}

bool read_interlaced(const struct png_file *png, uint8_t *rows, int64_t pitch,
                     const struct pool *pool, cuimg_error *error) {
    int64_t size = 0;
    for (size_t i = 0; i < COUNT_OF(PASSES); i++)
        size += scanlines_of(png, PASSES[i]).width * scanlines_of(png, PASSES[i]).height;
    struct deinterlacer state = {.png = png, .pitch = pitch};
    state.rows = rows;
    state.stream = inflate_scanlines(png, 1, size, error);
    state.stream = state.stream ? read_ahead(state.stream, pool, error) : NULL;
    bool ok = state.stream != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(PASSES); i++)
        ok = read_pass(&state, PASSES[i], error);
    rows_close(state.stream);
    buffer_free(&state.lines);
    return ok;
}
