/* One pass of a resize that works out its weights as it goes, for an image so thin that tables of
 * them would be far larger than its pixels. The tables are just a struct sampling. */
#pragma once

#include "kernels/ops/product/resample.h"
#include "kernels/ops/product/sampling.h"

struct thin_pass {
    struct product_form form;
    bool vertical, fixed_point;
};

SHARED_FN double total_weight(const struct sampling *sampling, int64_t output, struct band band) {
    double total = 0, weights[WEIGHT_RUN];
    for (int64_t first = band.first; first < band_end(band); first += WEIGHT_RUN) {
        weigh_run(sampling, output, first, weights);
        for (int i = 0; i < min64(WEIGHT_RUN, band_end(band) - first); i++)
            total += weights[i];
    }
    return total;
}

/* Doubles hold the fixed-point sums exactly, too. */
SHARED_FN void add_weighted_pixel(double sums[MAX_CHANNELS], const struct thin_pass *pass,
                                  struct layout in, const uint8_t *pixel, double weight) {
    const int last = in.channels - 1;
    const double alpha =
        pass->form.alpha & ALPHA_MULTIPLIES ? sample_as_float(pixel, last, in.type) : 1;
    for (int c = 0; c <= last; c++)
        sums[c] += (pass->fixed_point ? fixed_point_weight(weight) : weight) *
                   (sample_as_float(pixel, c, in.type) * (c < last ? alpha : 1));
}

SHARED_FN void make_thin_pixel(const struct thin_pass *pass, const struct task *task,
                               struct layout in, int64_t x, int64_t y) {
    const struct sampling *sampling = (const struct sampling *)task->tables;
    const int64_t output = pass->vertical ? y : x, size = pixel_bytes(in);
    const struct band band = taps_of(sampling, output);
    const double total = total_weight(sampling, output, band);
    double sums[MAX_CHANNELS] = {0}, weights[WEIGHT_RUN];
    for (int64_t first = band.first; first < band_end(band); first += WEIGHT_RUN) {
        weigh_run(sampling, output, first, weights);
        for (int i = 0; i < WEIGHT_RUN; i++)
            weights[i] = normalised_weight(weights[i], total);
        for (int64_t i = first; i < min64(first + WEIGHT_RUN, band_end(band)); i++)
            add_weighted_pixel(sums, pass, in,
                               view_row(&task->in, pass->vertical ? i : y) +
                                   (pass->vertical ? x : i) * size,
                               weights[i - first]);
    }
    uint8_t *out = view_row(&task->out, y) + x * pixel_bytes(pass->form.out);
    for (int c = 0; c < in.channels; c++) {
        if (pass->fixed_point)
            out[c] = resampled((int32_t)sums[c] + RESAMPLE_HALF);
        else
            store_sum(&pass->form, out, c, c == in.channels - 1, (float)sums[c],
                      (float)sums[in.channels - 1], 0);
    }
}

/* The params are a struct thin_pass. */
C_LINKAGE launcher launch_resample_thin;
