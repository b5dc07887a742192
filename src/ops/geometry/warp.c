/* A run of pixels goes through stages, each a loop that the compiler vectorises. Pixels travel as
 * 32-bit words, from which shifts take the samples, so the same loops serve every layout. */
#include "core/pixel_size.h"
#include "core/vectorise.h"
#include "ops/geometry/canvas.h"

enum {
    RUN = 64,
    /* A band is made in tiles this tall, whose taps stay in the cache at any angle. */
    TILE_ROWS = 64,
    WORD = sizeof(uint32_t),
    WORD_BITS = 8 * WORD,
};

enum place { INSIDE = 1, ON_EDGE = 2, IN_FILL = 4 };

typedef uint32_t words[RUN];

struct run {
    int64_t offset[RUN]; /* of the first tap in the input's view, for a pixel that is INSIDE */
    int32_t left[RUN], top[RUN], place[RUN];
    float fraction_x[RUN], fraction_y[RUN];
    float value[RUN], alpha[RUN];
    words taps[MAX_WARP_TAPS][MAX_WARP_TAPS * MAX_CHANNELS]; /* the bytes of each row of taps */
    words result[MAX_CHANNELS];
};

struct warp {
    struct homography map;
    struct warp_params params;
    struct layout layout;
    struct view in;
    int row_words; /* that hold a row of taps */
};

/* Returns the places that occur. */
SPECIALISED int locate(bool affine, const struct warp *warp, struct run *restrict run, int32_t x,
                       int32_t y) {
    const struct view in = warp->in;
    const int count = (int)warp->params.filter, size = pixel_bytes(warp->layout);
    const int32_t first_row = (int32_t)in.rows.first, last_row = (int32_t)in.rows.end - count;
    const int32_t last_column = (int32_t)(in.width - ceil_div((int64_t)warp->row_words * WORD, size));
    const int32_t missing = warp->params.around.border == BORDER_SKIP ? IN_FILL : ON_EDGE;
    int places = 0;
    for (int i = 0; i < RUN; i++) {
        const struct position from = map_position(&warp->map, affine, x + i, y);
        const struct taps across = taps_at(within_reach(from.x), count);
        const struct taps down = taps_at(within_reach(from.y), count);
        const bool inside = (across.first >= 0) & (across.first <= last_column) &
                            (down.first >= first_row) & (down.first <= last_row);
        const bool misses = (int)taps_miss(across.first, count, (int32_t)in.width) |
                            (int)taps_miss(down.first, count, (int32_t)in.height);
        const int32_t outside = misses ? missing : ON_EDGE;
        places |= run->place[i] = inside ? INSIDE : outside;
        run->offset[i] = (uint32_t)(inside ? down.first - first_row : 0) * in.pitch +
                         (int64_t)(uint32_t)(inside ? across.first : 0) * (uint32_t)size;
        run->left[i] = across.first;
        run->top[i] = down.first;
        run->fraction_x[i] = across.fraction;
        run->fraction_y[i] = down.fraction;
    }
    return places;
}

VECTORISED_FMA static int locate_run(const struct warp *warp, struct run *run, int32_t x, int32_t y) {
    return is_affine(&warp->map) ? locate(true, warp, run, x, y) : locate(false, warp, run, x, y);
}

/* A pixel that is not INSIDE reads the top left corner, which is safe if any pixel is. */
static void gather_inside(const struct warp *warp, struct run *restrict run) {
    const int64_t pitch = warp->in.pitch;
    const int count = (int)warp->params.filter, together = count == 1 ? 1 : 2;
    for (int row = 0; row < count; row += together) {
        for (int word = 0; word < warp->row_words; word++) {
            const uint8_t *from = warp->in.data + row * pitch + (ptrdiff_t)word * WORD;
            const uint8_t *below = from + (together - 1) * pitch;
#pragma GCC unroll 8
            for (int i = 0; i < RUN; i++) {
                const int64_t offset = run->offset[i];
                memcpy(&run->taps[row][word][i], from + offset, WORD);
                memcpy(&run->taps[row + 1][word][i], below + offset, WORD);
            }
        }
    }
}

SPECIALISED void gather_on_edge(int size, const struct warp *warp, struct run *run, int i) {
    const struct surround *around = &warp->params.around;
    const int count = (int)warp->params.filter;
    for (int row = 0; row < count; row++) {
        const int64_t y = surround_index(run->top[i] + row, warp->in.height, around->border);
        uint32_t line[MAX_WARP_TAPS * MAX_CHANNELS] = {0};
        for (int column = 0; column < count; column++) {
            const int64_t x = surround_index(run->left[i] + column, warp->in.width, around->border);
            memcpy((uint8_t *)line + (ptrdiff_t)column * size,
                   x < 0 || y < 0 ? (const void *)around->fill : view_row(&warp->in, y) + x * size,
                   (size_t)size);
        }
        for (int word = 0; word < warp->row_words; word++)
            run->taps[row][word][i] = line[word];
    }
}

SPECIALISED float tap_value(bool floats, const struct run *run, struct layout layout, int tap_row,
                            int sample, int i) {
    const int bit = sample * 8 * sample_bytes(layout.type);
    const uint32_t word = run->taps[tap_row][bit / WORD_BITS][i];
    return floats ? float_of_bits(word)
                  : (float)(int32_t)(word >> bit % WORD_BITS & full_white(layout.type));
}

SPECIALISED void interpolate_run(int count, bool floats, bool weighted, struct run *restrict run,
                                 struct layout layout, int channel) {
    for (int i = 0; i < RUN; i++) {
        float values[MAX_WARP_TAPS * MAX_WARP_TAPS];
        UNROLLED
        for (int tap = 0; tap < count * count; tap++) {
            const int row = tap / count, pixel = tap % count * layout.channels;
            values[tap] = tap_value(floats, run, layout, row, pixel + channel, i);
            if (weighted)
                values[tap] *= tap_value(floats, run, layout, row, pixel + layout.channels - 1, i);
        }
        const float value = interpolate(values, count, run->fraction_x[i], run->fraction_y[i]);
        run->value[i] = weighted ? without_alpha(value, run->alpha[i]) : value;
    }
}

SPECIALISED void interpolate_channel(int count, struct run *run, struct layout layout, int channel) {
    const bool weighted = has_alpha(layout.channels) && channel < layout.channels - 1;
    if (layout.type == SAMPLE_F32)
        weighted ? interpolate_run(count, true, true, run, layout, channel)
                 : interpolate_run(count, true, false, run, layout, channel);
    else
        weighted ? interpolate_run(count, false, true, run, layout, channel)
                 : interpolate_run(count, false, false, run, layout, channel);
}

/* Alpha goes first, and so the channels fill each word from its top down. */
VECTORISED_FMA static void interpolate_pixels(const struct warp *warp, struct run *restrict run) {
    const struct layout layout = warp->layout;
    const int bits = 8 * sample_bytes(layout.type);
    for (int channel = layout.channels - 1; channel >= 0; channel--) {
        if (warp->params.filter == WARP_BILINEAR)
            interpolate_channel(WARP_BILINEAR, run, layout, channel);
        else
            interpolate_channel(WARP_BICUBIC, run, layout, channel);
        if (has_alpha(layout.channels) && channel == layout.channels - 1)
            memcpy(run->alpha, run->value, sizeof run->alpha);
        uint32_t *result = run->result[channel * bits / WORD_BITS];
        if (layout.type == SAMPLE_F32)
            memcpy(result, run->value, sizeof run->value);
        else
            for (int i = 0; i < RUN; i++)
                result[i] = result[i] << bits | round_to_sample(run->value[i], (float)layout.white);
    }
}

SPECIALISED void store_pixels(int size, uint8_t *restrict to, words *restrict from, int count) {
    for (int i = 0; i < count; i++) {
        uint8_t *pixel = to + (ptrdiff_t)i * size;
        if (size == 1)
            *pixel = (uint8_t)from[0][i];
        else if (size == 2)
            memcpy(pixel, &(uint16_t){(uint16_t)from[0][i]}, 2);
        else
            for (int at = 0; at < size; at += WORD)
                memcpy(pixel + at, &from[at / WORD][i], (size_t)min64(size - at, WORD));
    }
}

VECTORISED static void store_run(int size, uint8_t *to, words *from, int count) {
    WITH_PIXEL_SIZE(size, store_pixels, to, from, count)
}

static void make_run(const struct warp *warp, struct run *run, const struct view *out, int64_t x,
                     int64_t y) {
    const int size = pixel_bytes(warp->layout), count = (int)min64(RUN, out->width - x);
    uint8_t *to = view_row(out, y) + x * size;
    const int places = locate_run(warp, run, (int32_t)x, (int32_t)y);
    if (places == IN_FILL) {
        write_fill(to, (int64_t)count * size, &warp->params.around);
        return;
    }
    if (places & INSIDE)
        gather_inside(warp, run);
    for (int i = 0; places & ON_EDGE && i < count; i++)
        if (run->place[i] == ON_EDGE)
            WITH_PIXEL_SIZE(size, gather_on_edge, warp, run, i)
    const bool nearest = warp->params.filter == WARP_NEAREST;
    if (!nearest)
        interpolate_pixels(warp, run);
    words *result = nearest ? run->taps[0] : run->result;
    for (int word = 0; places & IN_FILL && word * WORD < size; word++)
        for (int i = 0; i < RUN; i++)
            result[word][i] =
                run->place[i] == IN_FILL ? warp->params.around.fill[word] : result[word][i];
    store_run(size, to, result, count);
}

static void warp_band(const struct op *op, const struct task *task, void *scratch) {
    const struct warp_params *params = op->params;
    const struct layout layout = op->in.layout;
    const struct warp warp = {*(const struct homography *)op->tables, *params, layout, task->in,
                              (int)ceil_div((int64_t)params->filter * pixel_bytes(layout), WORD)};
    struct run *run = memset(scratch, 0, sizeof *run);
    const struct view *out = &task->out;
    for (int64_t top = out->rows.first; top < out->rows.end; top += TILE_ROWS)
        for (int64_t x = 0; x < out->width; x += RUN)
            for (int64_t y = top; y < min64(top + TILE_ROWS, out->rows.end); y++)
                make_run(&warp, run, out, x, y);
}

/* The rows that the taps of some output rows lie in, inside the picture or not. A row to spare at
 * each end allows for rounding. */
static struct row_range tap_rows(const struct op *op, struct row_range out) {
    const struct homography *map = op->tables;
    const int count = (int)((const struct warp_params *)op->params)->filter;
    struct row_range rows = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = corner & 1 ? op->out.width - 1 : 0;
        const int64_t y = corner & 2 ? out.end - 1 : out.first;
        const struct position from = map_position(map, is_affine(map), (double)x, (double)y);
        const int64_t first = taps_at(within_reach(from.y), count).first;
        rows = make_rows(min64(rows.first, first - 1), max64(rows.end, first + count + 1));
    }
    return rows;
}

static struct row_range warped_rows(const struct op *op, struct row_range out) {
    return rows_standing_in(tap_rows(op, out), tap_rows(op, make_rows(0, op->out.height)),
                            op->in.height, ((const struct warp_params *)op->params)->around.border);
}

static double warp_cost(const struct op *op) {
    const int count = (int)((const struct warp_params *)op->params)->filter;
    return 1.0 / op->in.layout.channels + 0.1 * count * count;
}

#define WARP_OP(rows)                                                                              \
    { .name = "warp", .input_rows = (rows), .cpu = warp_band, .gpu = ON_GPU(launch_warp), .cost = warp_cost }

static const struct op_kind banded_warp_op = WARP_OP(warped_rows);
static const struct op_kind whole_warp_op = WARP_OP(all_input_rows);

/* Whether both sides of the output lead down the input, by more than any rounding, with no horizon
 * in between. */
static bool leads_down(const struct homography *map, struct shape out) {
    const double least_step = 1e-3, bottom = (double)out.height, w = map->m[2][2];
    bool down = true;
    for (int side = 0; side < 2; side++) {
        const double x = side * (double)(out.width - 1), w_top = homogeneous(map, 2, x, 0);
        const double w_bottom = homogeneous(map, 2, x, bottom);
        const double slope = map->m[1][1] * w_top - map->m[2][1] * homogeneous(map, 1, x, 0);
        down = down && w * w_top > 0 && w * w_bottom > 0 &&
               slope > least_step * fmax(w_top * w_top, w_bottom * w_bottom);
    }
    return down;
}

bool invert_homography(const struct homography *matrix, struct homography *inverse) {
    const double(*m)[3] = matrix->m;
    double determinant = 0, terms = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const int a = (i + 1) % 3, b = (i + 2) % 3, c = (j + 1) % 3, d = (j + 2) % 3;
            const double plus = m[a][c] * m[b][d], minus = m[a][d] * m[b][c];
            inverse->m[j][i] = plus - minus;
            determinant += i == 2 ? m[i][j] * (plus - minus) : 0;
            terms += i == 2 ? fabs(m[i][j]) * (fabs(plus) + fabs(minus)) : 0;
        }
    }
    /* Less than this is what rounding has left of nothing. */
    if (!(fabs(determinant) > 1e-14 * terms))
        return false;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            inverse->m[i][j] /= determinant;
    return true;
}

/* The plan counts from the corner of a pixel, and a homography from its centre. */
static void record_move(struct plan *plan, const struct homography *forward) {
    const double(*m)[3] = forward->m;
    plan_shift(plan, -0.5, -0.5);
    plan_move(plan, (struct transform){{{m[0][0], m[0][1], m[0][2]}, {m[1][0], m[1][1], m[1][2]}},
                                       is_affine(forward)});
    plan_shift(plan, 0.5, 0.5);
    if (is_affine(forward)) {
        const double scale_x = plan->scale_x, scale_y = plan->scale_y;
        plan->scale_x = hypot(m[0][0] * scale_x, m[0][1] * scale_y);
        plan->scale_y = hypot(m[1][0] * scale_x, m[1][1] * scale_y);
    }
}

bool plan_warp(struct plan *plan, const struct homography *forward, int64_t width, int64_t height,
               const struct warp_params *params, cuimg_error *error) {
    const struct shape in = plan->out, out = {width, height, in.layout};
    if (max64(max64(in.width, in.height), max64(width, height)) > MAX_WARP_SIDE)
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "takes and makes sides of at most %d pixels",
                    MAX_WARP_SIDE);
    struct homography map;
    invert_homography(forward, &map);
    record_move(plan, forward);
    struct op *op =
        plan_add(plan, leads_down(&map, out) ? &banded_warp_op : &whole_warp_op, out, error);
    if (!op || !op_add_params(op, sizeof *params, error) || !op_add_tables(op, sizeof map, error))
        return false;
    *(struct warp_params *)op->params = *params;
    *(struct homography *)op->tables = map;
    op->scratch_size = sizeof(struct run);
    op->efficient_rows = TILE_ROWS / 4;
    return true;
}
