/* A run of pixels goes through stages, each a loop that the compiler vectorises. Pixels travel as
 * 32-bit words, from which shifts take the samples, so the same loops serve every layout. */
#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "ops/geometry/canvas.h"

enum {
    RUN = 128,
    /* A band is made in tiles this tall, whose taps stay in the cache at any angle. */
    TILE_ROWS = 64,
    FEWEST_TILE_ROWS = 8,
    PREFETCH_STEP = 8, /* in rows ahead, and in pixels from one request to the next */
    WORD = sizeof(uint32_t),
    WORD_BITS = 8 * WORD,
    MAX_OFFSET = 1 << 30,
};

/* Where a pixel's taps are: all in the window, all in the fill, or anywhere else. */
enum place { IN_WINDOW = 1, IN_FILL = 2, ELSEWHERE = 4 };

typedef uint32_t words[RUN];

struct run {
    uint32_t offset[RUN]; /* of the first tap in the window, or 0 */
    int32_t left[RUN], top[RUN];
    uint8_t place[RUN];
    float fraction_x[RUN], fraction_y[RUN], alpha[RUN];
    words taps[MAX_WARP_TAPS][MAX_WARP_TAPS * MAX_CHANNELS]; /* the bytes of each row of taps */
    words result[MAX_CHANNELS];
    double columns[RUN];
    uint64_t pairs[MAX_WARP_TAPS][RUN];
};

struct warp {
    struct homography map;
    struct warp_params params;
    struct layout layout;
    struct view in;
    int row_words; /* that hold a row of taps */
    /* The window: the first taps from which whole words can be read, at 32-bit offsets. */
    int32_t first_row, rows, columns;
    int64_t ahead;     /* bytes from a tap to one that will soon be needed */
    bool near, inside; /* whether all of the tile's taps are within reach, and in the window */
};

bool find_warp_box(const struct homography *map, struct warp_box area, int count,
                   struct warp_box *box) {
    int sides, side;
    *box = corner_box(map, area, 0, count, &sides);
    for (int corner = 1; corner < 4; corner++) {
        *box = spanning(*box, corner_box(map, area, corner, count, &side));
        sides += side;
    }
    return sides == 4 || sides == -4;
}

SPECIALISED bool is_in_window(const struct warp *warp, int32_t left, int32_t top) {
    return ((uint32_t)left < (uint32_t)warp->columns) &
           ((uint32_t)top - (uint32_t)warp->first_row < (uint32_t)warp->rows);
}

static int64_t bytes_ahead(const struct warp *warp, struct warp_box tile) {
    const double later = (double)min64(tile.top + PREFETCH_STEP, tile.bottom - 1);
    const struct position from = map_position(&warp->map, false, tile.left, tile.top);
    const struct position to = map_position(&warp->map, false, tile.left, later);
    return (int64_t)(to.y - from.y) * warp->in.pitch +
           (int64_t)(to.x - from.x) * pixel_bytes(warp->layout);
}

/* Returns the one place of all of the tile's pixels, or else ELSEWHERE. */
static enum place begin_tile(struct warp *warp, struct warp_box tile) {
    const struct view *in = &warp->in;
    const int count = (int)warp->params.filter, size = pixel_bytes(warp->layout);
    struct warp_box box;
    const bool bounded = find_warp_box(&warp->map, tile, count, &box);
    if (bounded && warp->params.around.border == BORDER_SKIP && box_misses(box, in))
        return IN_FILL;
    const int64_t reach = MAX_OFFSET / in->pitch,
                  read = ceil_div((int64_t)warp->row_words * WORD, size);
    const int64_t first = clamp64(box.top, in->rows.first, in->rows.end - 1);
    warp->first_row = (int32_t)first;
    warp->rows = (int32_t)clamp64(in->rows.end - count + 1 - first, 0, reach + 1);
    warp->columns = (int32_t)clamp64(in->width + 1 - read, 0, MAX_OFFSET / size);
    warp->near = bounded && min64(box.left, box.top) > -MAX_WARP_SIDE &&
                 max64(box.right, box.bottom) < MAX_WARP_SIDE;
    warp->inside = bounded && is_in_window(warp, box.left, box.top) &&
                   is_in_window(warp, box.right - count, box.bottom - count);
    warp->ahead = warp->near ? bytes_ahead(warp, tile) : 0;
    return warp->inside ? IN_WINDOW : ELSEWHERE;
}

SPECIALISED void locate(bool affine, bool near, bool inside, const struct warp *restrict warp,
                        struct run *restrict run, double y) {
    const int count = (int)warp->params.filter;
    const uint32_t size = (uint32_t)pixel_bytes(warp->layout), pitch = (uint32_t)warp->in.pitch;
    for (int i = 0; i < RUN; i++) {
        const struct position from = map_position(&warp->map, affine, run->columns[i], y);
        const struct taps across = taps_at(near ? from.x : within_reach(from.x), count);
        const struct taps down = taps_at(near ? from.y : within_reach(from.y), count);
        run->offset[i] = ((uint32_t)down.first - (uint32_t)warp->first_row) * pitch +
                         (uint32_t)across.first * size;
        if (count != WARP_NEAREST) {
            run->fraction_x[i] = across.fraction;
            run->fraction_y[i] = down.fraction;
        }
        if (!inside) {
            run->left[i] = across.first;
            run->top[i] = down.first;
        }
    }
}

/* Returns the places that occur. */
SPECIALISED int classify(const struct warp *restrict warp, struct run *restrict run) {
    const int count = (int)warp->params.filter;
    const int32_t width = (int32_t)warp->in.width, height = (int32_t)warp->in.height;
    const int32_t beyond = warp->params.around.border == BORDER_SKIP ? IN_FILL : ELSEWHERE;
    uint8_t places = 0;
    for (int i = 0; i < RUN; i++) {
        const int32_t across = taps_miss(run->left[i], count, width) ? beyond : ELSEWHERE;
        const int32_t outside = taps_miss(run->top[i], count, height) ? beyond : across;
        const int32_t inside = -(int32_t)is_in_window(warp, run->left[i], run->top[i]);
        run->offset[i] &= (uint32_t)inside;
        run->place[i] = (uint8_t)((inside & IN_WINDOW) | (~inside & outside));
        places |= run->place[i];
    }
    return places;
}

VECTORISED_FMA static int locate_run(const struct warp *restrict warp, struct run *restrict run,
                                     double y) {
    const bool affine = is_affine(&warp->map);
    if (warp->inside) {
        affine ? locate(true, true, true, warp, run, y) : locate(false, true, true, warp, run, y);
        return IN_WINDOW;
    }
    if (!warp->near)
        locate(false, false, false, warp, run, y);
    else
        affine ? locate(true, true, false, warp, run, y) : locate(false, true, false, warp, run, y);
    return classify(warp, run);
}

/* Copies `size` bytes from each of some rows to arrays that lie `stride` bytes apart. */
SPECIALISED void gather_rows(int rows, size_t size, void *restrict to, size_t stride,
                             const uint8_t *from, int64_t pitch, const uint32_t *offsets) {
#pragma GCC unroll 8
    for (size_t i = 0; i < RUN; i++) {
        const uint8_t *first = from + offsets[i];
        UNROLLED
        for (int row = 0; row < rows; row++)
            memcpy((uint8_t *)to + (size_t)row * stride + i * size, first + row * pitch, size);
        /* Or GCC builds vectors of the pieces, which takes longer than storing each. */
        __asm__ volatile("" ::: "memory");
    }
}

/* The stores take the time, so two words go in one where they can. */
SPECIALISED void gather_words(int rows, const struct warp *warp, struct run *restrict run) {
    const uint8_t *from = view_row(&warp->in, warp->first_row);
    int word = 0;
    for (; word + 1 < warp->row_words; word += 2, from += sizeof(uint64_t)) {
        gather_rows(rows, sizeof(uint64_t), run->pairs, sizeof *run->pairs, from, warp->in.pitch,
                    run->offset);
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < RUN; i++) {
                run->taps[row][word][i] = (uint32_t)run->pairs[row][i];
                run->taps[row][word + 1][i] = (uint32_t)(run->pairs[row][i] >> WORD_BITS);
            }
        }
    }
    if (word < warp->row_words)
        gather_rows(rows, WORD, run->taps[0][word], sizeof *run->taps, from, warp->in.pitch,
                    run->offset);
}

/* A pixel outside the window reads its corner, which is safe if any pixel is inside. */
VECTORISED static void gather_from_window(const struct warp *warp, struct run *run) {
    if (warp->params.filter == WARP_NEAREST)
        gather_words(WARP_NEAREST, warp, run);
    else if (warp->params.filter == WARP_BILINEAR)
        gather_words(WARP_BILINEAR, warp, run);
    else
        gather_words(WARP_BICUBIC, warp, run);
}

SPECIALISED void gather_from_anywhere(int size, const struct warp *warp, struct run *run, int i) {
    const struct surround *around = &warp->params.around;
    const int count = (int)warp->params.filter;
    uint32_t lines[MAX_WARP_TAPS][MAX_WARP_TAPS * MAX_CHANNELS];
    int64_t columns[MAX_WARP_TAPS];
    for (int column = 0; column < count; column++)
        columns[column] = surround_index(run->left[i] + column, warp->in.width, around->border);
    for (int row = 0; row < count; row++) {
        const int64_t y = surround_index(run->top[i] + row, warp->in.height, around->border);
        lines[row][warp->row_words - 1] = 0;
        for (int column = 0; column < count; column++) {
            const int64_t x = columns[column];
            memcpy((uint8_t *)lines[row] + (ptrdiff_t)column * size,
                   x < 0 || y < 0 ? (const void *)around->fill : view_row(&warp->in, y) + x * size,
                   (size_t)size);
        }
    }
    for (int word = 0; word < warp->row_words; word++)
        for (int row = 0; row < count; row++)
            run->taps[row][word][i] = lines[row][word];
}

static void gather_the_rest(const struct warp *warp, struct run *run, int count) {
    const uint8_t *place = run->place, *end = place + count;
    for (; (place = memchr(place, ELSEWHERE, (size_t)(end - place))); place++)
        WITH_PIXEL_SIZE(pixel_bytes(warp->layout), gather_from_anywhere, warp, run,
                        (int)(place - run->place))
}

SPECIALISED float tap_value(bool floats, const struct run *run, struct layout layout, int tap_row,
                            int sample, int i) {
    const unsigned bit = (unsigned)(sample * 8 * sample_bytes(layout.type));
    const uint32_t word = run->taps[tap_row][bit / WORD_BITS][i];
    if (floats)
        return float_of_bits(word);
    const uint32_t mask = (1U << 8 * sample_bytes(layout.type)) - 1;
    return (float)(int32_t)(word >> bit % WORD_BITS & mask);
}

/* The channels come from the last to the first, and so fill each word from its top down. */
SPECIALISED void make_sample(int count, bool floats, bool weighted, struct run *restrict run,
                             struct layout layout, int channel, int i) {
    const int bits = 8 * sample_bytes(layout.type), word = channel * bits / WORD_BITS;
    float values[MAX_WARP_TAPS * MAX_WARP_TAPS], alphas[MAX_WARP_TAPS * MAX_WARP_TAPS];
    UNROLLED
    for (int tap = 0; tap < count * count; tap++) {
        const int row = tap / count, pixel = tap % count * layout.channels;
        values[tap] = tap_value(floats, run, layout, row, pixel + channel, i);
        if (weighted)
            alphas[tap] = tap_value(floats, run, layout, row, pixel + layout.channels - 1, i);
    }
    float value = interpolate(values, weighted ? alphas : NULL, count, run->fraction_x[i],
                              run->fraction_y[i]);
    if (weighted)
        value *= run->alpha[i];
    else
        run->alpha[i] = value;
    run->result[word][i] = floats ? bits_of_float(sum_to_float(value))
                                  : run->result[word][i] << bits |
                                        round_interpolated(value, count, (float)layout.white);
}

SPECIALISED void interpolate_channels(int count, bool floats, struct run *run,
                                      struct layout layout) {
    int channel = layout.channels - 1;
    do
        for (int i = 0; i < RUN; i++)
            make_sample(count, floats, false, run, layout, channel, i);
    while (--channel >= 0 && !has_alpha(layout.channels));
    for (int i = 0; channel >= 0 && i < RUN; i++)
        run->alpha[i] = alpha_reciprocal(run->alpha[i]);
    for (; channel >= 0; channel--)
        for (int i = 0; i < RUN; i++)
            make_sample(count, floats, true, run, layout, channel, i);
}

/* With a constant layout and a pixel at a time, the colours share their weights. */
SPECIALISED void interpolate_bilinear_rgba(struct run *restrict run) {
    const struct layout layout = make_layout(MAX_CHANNELS, SAMPLE_U8);
    for (int i = 0; i < RUN; i++) {
        run->result[0][i] = 0;
        make_sample(WARP_BILINEAR, false, false, run, layout, MAX_CHANNELS - 1, i);
        run->alpha[i] = alpha_reciprocal(run->alpha[i]);
        UNROLLED
        for (int channel = MAX_CHANNELS - 2; channel >= 0; channel--)
            make_sample(WARP_BILINEAR, false, true, run, layout, channel, i);
    }
}

VECTORISED_FMA static void interpolate_pixels(const struct warp *warp, struct run *restrict run) {
    const struct layout layout = warp->layout;
    const bool floats = layout.type == SAMPLE_F32;
    if (warp->params.filter == WARP_BILINEAR && layout.type == SAMPLE_U8 &&
        layout.channels == MAX_CHANNELS)
        interpolate_bilinear_rgba(run);
    else if (warp->params.filter == WARP_BILINEAR)
        floats ? interpolate_channels(WARP_BILINEAR, true, run, layout)
               : interpolate_channels(WARP_BILINEAR, false, run, layout);
    else
        floats ? interpolate_channels(WARP_BICUBIC, true, run, layout)
               : interpolate_channels(WARP_BICUBIC, false, run, layout);
}

/* Where a pixel is not whole words, the next one overwrites what was too much. */
SPECIALISED void store_pixels(int size, uint8_t *restrict to, words *restrict from, int64_t count) {
    const int64_t whole = size > 2 && size % WORD ? count - 1 : count;
    for (int64_t i = 0; i < whole; i++) {
        if (size <= 2)
            store_sample(to, i, size == 1 ? SAMPLE_U8 : SAMPLE_U16, from[0][i]);
        for (int at = 0; size > 2 && at < size; at += WORD)
            memcpy(to + i * size + at, &from[at / WORD][i], WORD);
    }
    for (int at = 0; whole < count && at < size; at += WORD)
        memcpy(to + whole * size + at, &from[at / WORD][whole], (size_t)min64(size - at, WORD));
}

/* `place` is NULL where no pixel is IN_FILL. */
VECTORISED static void store_run(const struct warp *warp, uint8_t *to, words *restrict from,
                                 const uint8_t *restrict place, int count) {
    const int size = pixel_bytes(warp->layout);
    for (int word = 0; place && word * WORD < size; word++) {
        const uint32_t fill = warp->params.around.fill[word];
        for (int i = 0; i < RUN; i++)
            from[word][i] ^= (from[word][i] ^ fill) & -(uint32_t)(place[i] == IN_FILL);
    }
    WITH_PIXEL_SIZE(size, store_pixels, to, from, count)
}

SPECIALISED void pick_pixels(int size, uint8_t *restrict to, const uint8_t *from,
                             const uint32_t *offsets, int64_t count) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count - 1; i++)
        memcpy(to + i * size, from + offsets[i], bytes_with_spill(size));
    memcpy(to + (count - 1) * size, from + offsets[count - 1], (size_t)size);
}

/* Processors do not follow a slanting path by themselves. The columns take turns. */
static void prefetch_taps(const struct warp *warp, const struct run *run, int64_t y) {
    const uint8_t *ahead = view_row(&warp->in, warp->first_row) + warp->ahead;
    for (int i = 0; i < RUN; i += PREFETCH_STEP)
        __builtin_prefetch(ahead + run->offset[i + y % PREFETCH_STEP]);
}

static void make_run(const struct warp *warp, struct run *run, uint8_t *to, int count, int64_t y) {
    const int places = locate_run(warp, run, (double)y);
    const bool nearest = warp->params.filter == WARP_NEAREST;
    if ((places & IN_WINDOW) && pixel_bytes(warp->layout) > 2) /* smaller ones touch few lines */
        prefetch_taps(warp, run, y);
    if (nearest && places == IN_WINDOW) {
        WITH_PIXEL_SIZE(pixel_bytes(warp->layout), pick_pixels, to,
                        view_row(&warp->in, warp->first_row), run->offset, count)
        return;
    }
    if (places & IN_WINDOW)
        gather_from_window(warp, run);
    if (places & ELSEWHERE)
        gather_the_rest(warp, run, count);
    if (!nearest)
        interpolate_pixels(warp, run);
    store_run(warp, to, nearest ? run->taps[0] : run->result, places & IN_FILL ? run->place : NULL,
              count);
}

/* A tile across the picture's edge is halved, since its parts may need no tests. */
static void make_tile(struct warp *warp, struct run *run, const struct view *out,
                      struct warp_box tile) {
    const enum place place = begin_tile(warp, tile);
    const int rows = tile.bottom - tile.top, count = tile.right - tile.left;
    const int64_t size = pixel_bytes(warp->layout);
    if (place == ELSEWHERE && rows > FEWEST_TILE_ROWS) {
        const int32_t middle = tile.top + rows / 2;
        make_tile(warp, run, out, (struct warp_box){tile.left, tile.top, tile.right, middle});
        make_tile(warp, run, out, (struct warp_box){tile.left, middle, tile.right, tile.bottom});
        return;
    }
    for (int64_t y = tile.top; y < tile.bottom; y++) {
        uint8_t *to = view_row(out, y) + tile.left * size;
        if (place == IN_FILL)
            write_fill(to, count * size, &warp->params.around);
        else
            make_run(warp, run, to, count, y);
    }
}

const size_t warp_scratch_size = sizeof(struct run);

void warp_band(const struct op *op, const struct task *task, void *scratch) {
    const struct warp_params *params = op->params;
    const int size = pixel_bytes(op->in.layout);
    struct warp warp = {.map = *(const struct homography *)op->tables,
                        .params = *params,
                        .layout = op->in.layout,
                        .in = task->in,
                        .row_words = (int)ceil_div((int64_t)params->filter * size, WORD)};
    struct run *run = memset(scratch, 0, sizeof *run);
    const struct view *out = &task->out;
    for (int64_t top = out->rows.first; top < out->rows.end; top += TILE_ROWS) {
        for (int64_t x = 0; x < out->width; x += RUN) {
            const struct warp_box tile = {(int32_t)x, (int32_t)top,
                                          (int32_t)min64(x + RUN, out->width),
                                          (int32_t)min64(top + TILE_ROWS, out->rows.end)};
            for (int32_t i = 0; i < RUN; i++)
                run->columns[i] = tile.left + i < tile.right ? tile.left + i : tile.right - 1;
            make_tile(&warp, run, out, tile);
        }
    }
}
