/* The ends of the CPU's floating-point products: from samples to floats, and from sums back. */
#pragma once

#include <string.h>

#include "core/vectorise.h"
#include "kernels/common/task.h"
#include "kernels/ops/product/product_form.h"

/* As one short vector. Across pixels, compilers spend more on shuffling than on multiplying. */
SPECIALISED void scale_colour(float *pixel, int channels, float factor) {
    typedef float vector __attribute__((vector_size(MAX_CHANNELS * sizeof(float))));
    vector samples = {0}, factors = {factor, factor, factor, factor};
    factors[channels - 1] = 1;
    memcpy(&samples, pixel, (size_t)channels * sizeof *pixel);
    samples *= factors;
    memcpy(pixel, &samples, (size_t)channels * sizeof *pixel);
}

/* Converts `count` samples of a row, from sample `first` on. */
void load_samples(float *restrict to, const uint8_t *restrict row, int64_t first, int count,
                  enum sample_type type);

/* sums[i] becomes the sum over t of weights[t] * taps[t][i], in ascending t. `count` is rounded up
 * to a multiple of SUM_RUN. */
enum { SUM_RUN = 64 };
void sum_taps(float *restrict sums, const float *const *taps, const float *weights, int tap_count,
              int count);

/* Turns the sums of `pixels` pixels into those of output row y from column x on, and spoils them.
 */
void store_sums(const struct product_form *form, const struct task *task, int64_t x, int64_t y,
                float *sums, int pixels);

/* The same, where the samples to be sharpened are not the task's input. */
void store_sums_over(const struct product_form *form, uint8_t *out, const uint8_t *own,
                     enum sample_type own_type, float *sums, int pixels);
