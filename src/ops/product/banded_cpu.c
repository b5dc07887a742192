/* Makes a tile of LANES rows at a time. For each chunk of the input columns under it, the left
 * matrix is applied along vectors of samples; the chunk is then transposed, so that the right
 * matrix, whose taps differ from column to column, is applied along vectors of rows. */
#include "ops/product/banded_cpu.h"

#include <string.h>

#include "core/vectorise.h"
#include "kernels/ops/product/banded.h"
#include "ops/product/product_rows.h"

enum {
    LANES = 16,
    RUN = 32,        /* the sums that stay in registers */
    CHUNK = 3 * RUN, /* in samples: whole pixels of any layout */
    STAGED_ROWS = 16,
    MIN_TILE_PIXELS = 256,
    MAX_TILE_PIXELS = 4096,
    MAX_EFFICIENT_ROWS = 256,
};

struct scratch {
    double staged[STAGED_ROWS][CHUNK];
    double by_row[LANES][CHUNK];
    double by_sample[CHUNK][LANES];
    double sums[][LANES]; /* of each sample of the tile */
};

struct tile {
    const struct task *task;
    const struct product_form *form;
    struct layout in;
    struct band_side left, right;
    int64_t x, y;
    int width, height;
};

/* Neighbouring tiles both sum the columns that they share, so a tile spans several bands. */
static int64_t tile_pixels(const struct op *op) {
    const struct banded_tables *tables = op->tables;
    const struct band middle = find_band_side(tables, tables->right).bands[op->out.width / 2];
    const int64_t outputs_per_band = middle.count * op->out.width / op->in.width;
    return MIN_TILE_PIXELS *
           clamp64(outputs_per_band / LANES, 1, MAX_TILE_PIXELS / MIN_TILE_PIXELS);
}

void banded_cpu_prepare(struct op *op) {
    const int64_t samples = min64(tile_pixels(op), op->out.width) * op->out.layout.channels;
    op->scratch_size = sizeof(struct scratch) + (size_t)samples * sizeof(double[LANES]);
    op->efficient_rows = min64(ceil_div(op->in.height, op->out.height) * LANES, MAX_EFFICIENT_ROWS);
}

/* With a constant `alpha_every`, which is 1 for no weighting. */
SPECIALISED void widen(double *restrict to, const float *restrict from, int count,
                       int alpha_every) {
    typedef double vector __attribute__((vector_size(MAX_CHANNELS * sizeof(double))));
    for (int i = 0; i < count; i += MAX_CHANNELS) {
        vector samples = {from[i], from[i + 1], from[i + 2], from[i + 3]};
        if (alpha_every == 2)
            samples *= (vector){samples[1], 1, samples[3], 1};
        else if (alpha_every == 4)
            samples *= (vector){samples[3], samples[3], samples[3], 1};
        memcpy(to + i, &samples, sizeof samples);
    }
}

/* Converts `count` samples of input row y, and pads them to whole runs. */
SPECIALISED void stage_row(double *to, const struct tile *tile, int64_t y, int64_t first,
                           int count) {
    _Alignas(64) float samples[CHUNK];
    const int padded = (int)round_up(count, RUN);
    const uint8_t *row = view_row(&tile->task->in, y);
    /* Processors do not follow so many rows at once by themselves. */
    __builtin_prefetch(row + (first + CHUNK + CHUNK / 2) * sample_bytes(tile->in.type));
    load_samples(samples, row, first, count, tile->in.type);
    for (int i = count; i < padded; i++)
        samples[i] = 0;
    if (!(tile->form->alpha & ALPHA_MULTIPLIES))
        widen(to, samples, padded, 1);
    else if (tile->in.channels == 2)
        widen(to, samples, padded, 2);
    else
        widen(to, samples, padded, 4);
}

/* Adds weights[t] * taps[t * stride + i] to each of `count` sums, a constant of at most 2 RUN. */
SPECIALISED void add_taps(double *restrict sums, int count, const double *restrict taps, int stride,
                          const double *restrict weights, int64_t tap_count) {
    double run[2 * RUN];
    for (int i = 0; i < count; i++)
        run[i] = sums[i];
    for (int64_t t = 0; t < tap_count; t++) {
        UNROLL_VECTORS(8)
        for (int i = 0; i < count; i++)
            run[i] = fma(weights[t], taps[t * stride + i], run[i]);
    }
    for (int i = 0; i < count; i++)
        sums[i] = run[i];
}

/* Fills scratch->by_sample from `count` samples of each input row, starting at `first`. */
VECTORISED_FMA REGISTER_TILED static void apply_left(const struct tile *tile, int64_t first,
                                                     int count, struct scratch *scratch) {
    const struct band *bands = tile->left.bands + tile->y;
    const int64_t end = band_end(bands[tile->height - 1]);
    memset(scratch->by_row, 0, sizeof scratch->by_row);
    for (int64_t top = bands[0].first; top < end; top += STAGED_ROWS) {
        const int64_t bottom = min64(top + STAGED_ROWS, end);
        for (int64_t y = top; y < bottom; y++)
            stage_row(scratch->staged[y - top], tile, y, first, count);
        for (int lane = 0; lane < tile->height; lane++) {
            const struct band band = bands[lane];
            const int64_t from = max64(band.first, top), to = min64(band_end(band), bottom);
            for (int i = 0; from < to && i < count; i += RUN)
                add_taps(&scratch->by_row[lane][i], RUN, &scratch->staged[from - top][i], CHUNK,
                         tile->left.weights + band.offset + (from - band.first), to - from);
        }
    }
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            scratch->by_sample[i][lane] = scratch->by_row[lane][i];
}

/* Adds input columns `first` to `end` - 1 to the tile's columns from `open` on. Returns the first
 * of those that is still incomplete. */
VECTORISED_FMA REGISTER_TILED static int apply_right(const struct tile *tile, int64_t first,
                                                     int64_t end, int open,
                                                     struct scratch *scratch) {
    const int channels = tile->in.channels, stride = channels * LANES;
    const struct band *bands = tile->right.bands + tile->x;
    for (int x = open; x < tile->width && bands[x].first < end; x++) {
        const struct band band = bands[x];
        const int64_t from = max64(band.first, first), taps = min64(band_end(band), end) - from;
        const double *weights = tile->right.weights + band.offset + (from - band.first);
        const double *in = scratch->by_sample[(from - first) * channels];
        double *sums = scratch->sums[(ptrdiff_t)x * channels];
        int i = 0;
        for (; i + RUN <= stride; i += RUN)
            add_taps(sums + i, RUN, in + i, stride, weights, taps);
        if (i < stride)
            add_taps(sums + i, LANES, in + i, stride, weights, taps);
        open += band_end(band) <= end;
    }
    return open;
}

/* Stores the tile's columns from x on, which make at most a chunk. */
VECTORISED static void store_columns(const struct tile *tile, int x, int pixels,
                                     const struct scratch *scratch) {
    const int channels = tile->in.channels;
    double row_scales[LANES] = {0};
    float results[CHUNK][LANES], row[CHUNK];
    for (int lane = 0; lane < tile->height; lane++)
        row_scales[lane] = band_scale(tile->left, tile->y + lane);
    for (int pixel = 0; pixel < pixels; pixel++) {
        const double scale = band_scale(tile->right, tile->x + x + pixel);
        const double *alpha = scratch->sums[(x + pixel + 1) * channels - 1];
        for (int i = pixel * channels; i < (pixel + 1) * channels; i++) {
            const double *sums = scratch->sums[x * channels + i];
            if (divides_early(tile->form))
                for (int lane = 0; lane < LANES; lane++)
                    results[i][lane] =
                        (float)divided_by_alpha(scaled_sum(sums[lane], row_scales[lane], scale),
                                                scaled_sum(alpha[lane], row_scales[lane], scale));
            else
                for (int lane = 0; lane < LANES; lane++)
                    results[i][lane] = (float)scaled_sum(sums[lane], row_scales[lane], scale);
        }
    }
    for (int lane = 0; lane < tile->height; lane++) {
        for (int i = 0; i < pixels * channels; i++)
            row[i] = results[i][lane];
        store_sums(tile->form, tile->task, tile->x + x, tile->y + lane, row, pixels);
    }
}

static void make_tile(const struct tile *tile, struct scratch *scratch) {
    const int channels = tile->in.channels;
    const struct band *bands = tile->right.bands + tile->x;
    const int64_t end = band_end(bands[tile->width - 1]);
    memset(scratch->sums, 0, (size_t)tile->width * channels * sizeof *scratch->sums);
    int open = 0;
    for (int64_t first = bands[0].first; first < end; first += CHUNK / channels) {
        const int pixels = (int)min64(CHUNK / channels, end - first);
        apply_left(tile, first * channels, pixels * channels, scratch);
        open = apply_right(tile, first, first + pixels, open, scratch);
    }
    for (int x = 0; x < tile->width; x += CHUNK / channels)
        store_columns(tile, x, (int)min64(CHUNK / channels, tile->width - x), scratch);
}

void banded_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct banded_tables *tables = task->tables;
    const int64_t most_pixels = tile_pixels(op);
    struct tile tile = {.task = task,
                        .form = op->params,
                        .in = op->in.layout,
                        .left = find_band_side(tables, tables->left),
                        .right = find_band_side(tables, tables->right)};
    for (tile.y = task->out.rows.first; tile.y < task->out.rows.end; tile.y += LANES) {
        tile.height = (int)min64(LANES, task->out.rows.end - tile.y);
        for (tile.x = 0; tile.x < op->out.width; tile.x += most_pixels) {
            tile.width = (int)min64(most_pixels, op->out.width - tile.x);
            make_tile(&tile, scratch);
        }
    }
}
