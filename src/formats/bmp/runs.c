#include "formats/bmp/runs.h"

/* What may follow a count of 0. Larger numbers count pixels that are stored one by one. */
enum { END_OF_ROW, END_OF_BITMAP, SKIP };

struct canvas {
    const struct bitmap *bitmap;
    uint8_t *rows;
    int64_t x, y;
};

/* Takes pixels from successive bytes, or with a `step` of 0 from the same one again and again.
 * Writers may code a row's padding too, which is dropped. */
static bool paint(struct canvas *canvas, const uint8_t *from, int64_t step, int64_t count,
                  cuimg_error *error) {
    const struct bitmap *bitmap = canvas->bitmap;
    uint8_t *row = canvas->rows + canvas->y * bitmap->pitch;
    if ((canvas->x + count) * bitmap->bits > bitmap->pitch * 8)
        return fail(error, CUIMG_ERROR_CORRUPT, "the BMP is damaged: a run passes its row's end");
    for (int64_t i = 0, x = canvas->x; i < count; i++, x++) {
        if (bitmap->bits == 8)
            row[x] = from[i * step];
        else
            row[x / 2] |= (from[i / 2 * step] >> (i % 2 ? 0 : 4) & 0xf) << (x % 2 ? 0 : 4);
    }
    canvas->x += count;
    return true;
}

/* Of the code that starts with these two bytes, without the byte that may pad it. */
static size_t code_size(const uint8_t *code, int bits) {
    if (code[0] > 0 || code[1] < SKIP)
        return 2;
    return code[1] == SKIP ? 4 : 2 + (size_t)ceil_div((int64_t)code[1] * bits, 8);
}

static bool apply_code(struct canvas *canvas, const uint8_t *code, cuimg_error *error) {
    if (code[0] > 0)
        return paint(canvas, code + 1, 0, code[0], error);
    if (code[1] > SKIP)
        return paint(canvas, code + 2, 1, code[1], error);
    if (code[1] == END_OF_BITMAP && canvas->y < canvas->bitmap->height - 1)
        return fail(error, CUIMG_ERROR_CORRUPT, "the BMP is damaged: its pixels end too soon");
    canvas->x = code[1] == SKIP ? canvas->x + code[2] : 0;
    canvas->y += code[1] == SKIP ? code[3] : 1;
    return true;
}

bool decompress_bmp_runs(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                         cuimg_error *error) {
    struct canvas canvas = {.bitmap = bitmap};
    canvas.rows = rows;
    struct bytes rest = bytes_after(file, bitmap->offset);
    while (canvas.y < bitmap->height - 1 ||
           (canvas.y < bitmap->height && canvas.x < bitmap->width)) {
        const size_t size = rest.size < 2 ? 2 : code_size(rest.data, bitmap->bits);
        if (size > rest.size)
            return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the BMP ends within its pixels");
        if (!apply_code(&canvas, rest.data, error))
            return false;
        rest = bytes_after(rest, size + size % 2);
    }
    return true;
}
