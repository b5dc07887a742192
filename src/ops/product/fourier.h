/* The discrete Fourier transform of any length, as the factors of a sparse matrix. */
#pragma once

#include <complex.h>

#include "ops/product/factoring.h"

/* This takes at most 14 factors: one for each bit, or twice 6 for a convolution. */
enum { MAX_FOURIER_COUNT = 1 << 14 };

/* Where one complex number lies in a line of floats, and what it is multiplied by on its way. A
 * part at NO_INDEX is zero as a source, and unwanted as a target. */
struct fft_index {
    int32_t real, imaginary;
    double complex factor;
};

struct line {
    struct fft_index *indices;
    int64_t length; /* in floats */
};

/* The usual place of number i, with the factor 1. */
struct fft_index plain_index(int64_t i);

/* The twiddle factor, exp(-2 pi i k / n). */
double complex twiddle(int64_t k, int64_t n);

/* Appends the factors that make number k of `out` the sum over j < count of in[j] twiddle(j k,
 * count). The indices must name each place of their line once. */
bool add_fourier_factors(const struct factoring *factoring, int64_t count, struct line in,
                         struct line out);
