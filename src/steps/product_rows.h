/* The ends of the CPU's floating-point products: from samples to floats, and from sums back. */
#pragma once

#include "kernels/shared/product_form.h"
#include "kernels/shared/task.h"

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
