#include <string.h>

#include "core/vectorise.h"
#include "kernels/common/samples.h"
#include "kernels/ops/histogram/otsu.h"
#include "ops/histogram/survey.h"

/* Raising one count again and again waits for memory each time. So neighbours in an 8-bit image go
 * to different copies of the bins, and a flat run at either depth is counted at once. */
enum { BYTE_BINS = 256, COPIES = 4, RUN_SAMPLES = 32 };

SPECIALISED uint64_t *copy_of(uint64_t *bins, int64_t neighbour, enum sample_type type) {
    return type == SAMPLE_U8 ? bins + neighbour % COPIES * BYTE_BINS : bins;
}

SPECIALISED bool is_flat(const uint8_t *run, enum sample_type type) {
    const size_t size = (size_t)sample_bytes(type);
    /* The first word settles most runs, without a call. */
    return memcmp(run, run + size, sizeof(uint64_t)) == 0 &&
           memcmp(run, run + size, (RUN_SAMPLES - 1) * size) == 0;
}

SPECIALISED void count_opaque(enum sample_type type, const uint8_t *restrict row, int64_t count,
                              uint64_t *restrict bins) {
    for (; count >= RUN_SAMPLES; count -= RUN_SAMPLES) {
        if (is_flat(row, type))
            bins[load_sample(row, 0, type)] += RUN_SAMPLES;
        else
#pragma GCC unroll RUN_SAMPLES
            for (int i = 0; i < RUN_SAMPLES; i++)
                copy_of(bins, i, type)[load_sample(row, i, type)]++;
        row += (ptrdiff_t)RUN_SAMPLES * sample_bytes(type);
    }
    for (int64_t i = 0; i < count; i++)
        copy_of(bins, i, type)[load_sample(row, i, type)]++;
}

SPECIALISED void count_visible(enum sample_type type, int channels, const uint8_t *restrict row,
                               int64_t pixels, uint64_t *restrict bins) {
    for (int64_t x = 0; x < pixels; x++) {
        const bool visible = load_sample(row, (x + 1) * channels - 1, type) != 0;
        for (int c = 0; c < channels - 1; c++)
            copy_of(bins, channels == 2 ? x : c, type)[load_sample(row, x * channels + c, type)] +=
                visible;
    }
}

SPECIALISED void count_rows(enum sample_type type, int channels, const struct view *in,
                            uint64_t *bins) {
    for (int64_t y = in->rows.first; y < in->rows.end; y++) {
        if (!has_alpha(channels))
            count_opaque(type, view_row(in, y), in->width * channels, bins);
        else if (channels == 2)
            count_visible(type, 2, view_row(in, y), in->width, bins);
        else
            count_visible(type, 4, view_row(in, y), in->width, bins);
    }
}

static void add_bins(uint64_t *restrict bins, const uint64_t *restrict other, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        bins[i] += other[i];
}

static void count_band(const struct op *op, const struct task *task) {
    const int channels = op->in.layout.channels;
    const struct view in = surveyed_rows(op, task);
    uint64_t *bins = histogram_bins(task->state);
    if (op->in.layout.type == SAMPLE_U16) {
        count_rows(SAMPLE_U16, channels, &in, bins);
        return;
    }
    uint64_t copies[COPIES * BYTE_BINS] = {0};
    count_rows(SAMPLE_U8, channels, &in, copies);
    for (int i = 0; i < COPIES; i++)
        add_bins(bins, copy_of(copies, i, SAMPLE_U8), BYTE_BINS);
}

static void merge(const struct op *op, void *state, const void *other) {
    add_bins(histogram_bins(state), histogram_bins((void *)other), bin_count(op->in.layout.type));
}

static struct bin_span all_bins(const struct op *op, void *state) {
    return (struct bin_span){.bins = histogram_bins(state), .end = bin_count(op->in.layout.type)};
}

static void conclude_percentile(const struct op *op, void *state) {
    const struct bin_span span = all_bins(op, state);
    uint32_t low = 0, high = 0;
    find_ends(span, tally_of(span).count, *(const uint32_t *)op->params, &low, &high);
    *(struct ramp *)state = normalising_ramp(low, high, op->in.layout.white);
}

static void conclude_otsu(const struct op *op, void *state) {
    const struct bin_span span = all_bins(op, state);
    *(struct ramp *)state = thresholding_ramp(best_split(span, tally_of(span)).level);
}

const struct survey percentile_survey = {.add_band = count_band,
                                         .merge = merge,
                                         .conclude = conclude_percentile,
                                         .gpu = ON_GPU(launch_percentile_survey)};
const struct survey otsu_survey = {.add_band = count_band,
                                   .merge = merge,
                                   .conclude = conclude_otsu,
                                   .gpu = ON_GPU(launch_otsu_survey)};
