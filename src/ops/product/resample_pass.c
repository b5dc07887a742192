/* Each pass of an 8-bit resize is one operation. Both sum whole vectors of samples that share a
 * weight: the vertical pass along a row, and the horizontal one across rows that it interleaves. */
#include <string.h>

#include "core/vectorise.h"
#include "ops/product/resample.h"

enum {
    INTERLEAVED_ROWS = 16,
    /* Samples whose sums stay in registers through all taps. */
    RUN_SAMPLES = 64,
    WORD_BYTES = sizeof(uint32_t),
    RUN_WORDS = RUN_SAMPLES / WORD_BYTES,
    /* The pixels of a row that are interleaved at a time, besides one band's taps. */
    SEGMENT_PIXELS = 512,
};

/* resampled(sum) << 8 * byte, in a form that the compiler does not narrow and widen again. */
SPECIALISED uint32_t resampled_in_word(int32_t sum, int byte) {
    const int32_t white = UINT8_MAX << RESAMPLE_BITS, positive = sum > 0 ? sum : 0;
    return (uint32_t)(positive < white ? positive : white) >> RESAMPLE_BITS << 8 * byte;
}

/* Widening bytes would cost more than multiplying them, so they stay four to a word. The word
 * shifted down to one byte also holds those above it, whose share is taken off at the end. */
SPECIALISED void sum_words(const uint8_t *restrict in, int64_t stride, const int32_t *weights,
                           int taps, uint8_t *restrict out, int words) {
    uint32_t sums[WORD_BYTES][RUN_WORDS];
#pragma GCC unroll WORD_BYTES
    for (int byte = 0; byte < WORD_BYTES; byte++)
        for (int i = 0; i < words; i++)
            sums[byte][i] = 0;
    for (int tap = 0; tap < taps; tap++, in += stride) {
        const uint32_t weight = (uint32_t)weights[tap];
        UNROLL_VECTORS(2)
        for (ptrdiff_t i = 0; i < words; i++) {
            uint32_t word;
            memcpy(&word, in + i * WORD_BYTES, WORD_BYTES);
#pragma GCC unroll WORD_BYTES
            for (int byte = 0; byte < WORD_BYTES; byte++)
                sums[byte][i] += weight * (word >> 8 * byte);
        }
    }
    UNROLL_VECTORS(2)
    for (ptrdiff_t i = 0; i < words; i++) {
        uint32_t word = 0;
#pragma GCC unroll WORD_BYTES
        for (int byte = 0; byte < WORD_BYTES; byte++) {
            const uint32_t above = byte + 1 < WORD_BYTES ? sums[byte + 1][i] << 8 : 0;
            word |= resampled_in_word((int32_t)(RESAMPLE_HALF + sums[byte][i] - above), byte);
        }
        memcpy(out + i * WORD_BYTES, &word, WORD_BYTES);
    }
}

SPECIALISED void sum_bytes(const uint8_t *restrict in, int64_t stride, const int32_t *weights,
                           int taps, uint8_t *restrict out, int samples) {
    int32_t sums[RUN_SAMPLES];
    for (int i = 0; i < samples; i++)
        sums[i] = RESAMPLE_HALF;
    for (int tap = 0; tap < taps; tap++, in += stride) {
        const int32_t weight = weights[tap];
        UNROLL_VECTORS(8)
        for (int i = 0; i < samples; i++)
            sums[i] += weight * in[i];
    }
    for (int i = 0; i < samples; i++)
        out[i] = resampled(sums[i]);
}

static struct row_range vertical_input_rows(const struct op *op, struct row_range out) {
    const struct band *bands = op->tables, *last = &bands[out.end - 1];
    return make_rows(bands[out.first].first, (int64_t)last->first + last->count);
}

VECTORISED REGISTER_TILED static void resample_vertically(const struct op *op,
                                                          const struct task *task, void *scratch) {
    const int64_t samples = row_bytes(op->out);
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y++) {
        const struct band band = ((const struct band *)op->tables)[y];
        const int32_t *weights = pass_weights(op->tables, op->out.height) + band.offset;
        const uint8_t *in = view_row(&task->in, band.first);
        uint8_t *out = view_row(&task->out, y);
        if (samples < RUN_SAMPLES) {
            sum_bytes(in, task->in.pitch, weights, band.count, out, (int)samples);
            continue;
        }
        for (int64_t next = 0; next < samples; next += RUN_SAMPLES) {
            const int64_t x = min64(next, samples - RUN_SAMPLES); /* the last run overlaps */
            sum_words(in + x, task->in.pitch, weights, band.count, out + x, RUN_WORDS);
        }
    }
}

SPECIALISED void interleave(uint8_t *const rows[INTERLEAVED_ROWS], int64_t first, int64_t samples,
                            uint8_t *restrict interleaved) {
    const uint8_t *from[INTERLEAVED_ROWS];
    for (int r = 0; r < INTERLEAVED_ROWS; r++)
        from[r] = rows[r] + first;
    for (int64_t i = 0; i < samples; i++)
#pragma GCC unroll 16
        for (int r = 0; r < INTERLEAVED_ROWS; r++)
            interleaved[i * INTERLEAVED_ROWS + r] = from[r][i];
}

SPECIALISED void deinterleave(const uint8_t *restrict interleaved, int64_t samples,
                              uint8_t *const rows[INTERLEAVED_ROWS], int64_t first) {
    uint8_t *to[INTERLEAVED_ROWS];
    for (int r = 0; r < INTERLEAVED_ROWS; r++)
        to[r] = rows[r] + first;
#ifndef __clang__
#pragma GCC ivdep /* rows that repeat get the same samples */
#endif
    for (int64_t i = 0; i < samples; i++)
#pragma GCC unroll 16
        for (int r = 0; r < INTERLEAVED_ROWS; r++)
            to[r][i] = interleaved[i * INTERLEAVED_ROWS + r];
}

/* Makes the output pixels of one segment from `x` on, and returns where they end. */
SPECIALISED int64_t resample_segment(const struct op *op, uint8_t *const in[INTERLEAVED_ROWS],
                                     uint8_t *const out[INTERLEAVED_ROWS], int64_t x, int channels,
                                     uint8_t *scratch) {
    const struct band *bands = op->tables;
    const int32_t *weights = pass_weights(op->tables, op->out.width);
    const int pixel_size = channels * INTERLEAVED_ROWS;
    const int64_t origin = bands[x].first;
    int64_t end = x + 1;
    while (end < min64(x + SEGMENT_PIXELS, op->out.width) &&
           bands[end].first - origin < max64(SEGMENT_PIXELS, bands[x].count))
        end++;

    uint8_t *results = scratch, *pixels = scratch + (int64_t)SEGMENT_PIXELS * pixel_size;
    interleave(in, origin * channels,
               (bands[end - 1].first - origin + bands[end - 1].count) * channels, pixels);
    for (int64_t i = x; i < end; i++)
        sum_words(pixels + (bands[i].first - origin) * pixel_size, pixel_size,
                  weights + bands[i].offset, bands[i].count, results + (i - x) * pixel_size,
                  pixel_size / WORD_BYTES);
    deinterleave(results, (end - x) * channels, out, x * channels);
    return end;
}

VECTORISED REGISTER_TILED static void
resample_horizontally(const struct op *op, const struct task *task, void *scratch) {
    const int channels = op->in.layout.channels;
    for (int64_t y = task->out.rows.first; y < task->out.rows.end; y += INTERLEAVED_ROWS) {
        uint8_t *in[INTERLEAVED_ROWS], *out[INTERLEAVED_ROWS];
        for (int r = 0; r < INTERLEAVED_ROWS; r++) {
            in[r] = view_row(&task->in, min64(y + r, task->out.rows.end - 1));
            out[r] = view_row(&task->out, min64(y + r, task->out.rows.end - 1));
        }
        for (int64_t x = 0; x < op->out.width;)
            x = channels == 1   ? resample_segment(op, in, out, x, 1, scratch)
                : channels == 2 ? resample_segment(op, in, out, x, 2, scratch)
                : channels == 3 ? resample_segment(op, in, out, x, 3, scratch)
                                : resample_segment(op, in, out, x, 4, scratch);
    }
}

static double horizontal_cost(const struct op *op) {
    const struct band middle = ((const struct band *)op->tables)[op->out.width / 2];
    return TAP_NS * middle.count;
}

static const struct op_kind horizontal_op = {.name = "horizontal pass",
                                             .cpu = resample_horizontally,
                                             .gpu = ON_GPU(launch_horizontal_pass),
                                             .cost = horizontal_cost};
static const struct op_kind vertical_op = {.name = "vertical pass",
                                           .input_rows = vertical_input_rows,
                                           .cpu = resample_vertically,
                                           .gpu = ON_GPU(launch_vertical_pass),
                                           .cost = cost_by_rows};

bool plan_pass(struct plan *plan, const struct sampling *sampling, bool vertical,
               cuimg_error *error) {
    struct shape out = plan->out;
    *(vertical ? &out.height : &out.width) = sampling->outputs;
    struct op *op = plan_add(plan, vertical ? &vertical_op : &horizontal_op, out, error);
    if (!op || !op_add_tables(op, pass_tables_size(sampling), error))
        return false;
    if (!vertical) {
        op->scratch_size = (size_t)(2 * (SEGMENT_PIXELS + most_taps(sampling)) *
                                    out.layout.channels * INTERLEAVED_ROWS);
        op->efficient_rows = (int64_t)4 * INTERLEAVED_ROWS;
    }
    return fill_pass_tables(op->tables, sampling, error);
}
