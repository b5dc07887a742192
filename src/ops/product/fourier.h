/* The discrete Fourier transform of any length, as the factors of a sparse matrix. */
#pragma once

#include <complex.h>

#include "ops/product/factoring.h"

/* This takes at most 14 factors: one for each bit, or twice 6 for a convolution. */
enum { MAX_FOURIER_COUNT = 1 << 14 };

/* Where one complex number lies in a line of floats, and what it is multiplied by on its way. A
 * part at NO_PLACE is zero as a source, and unwanted as a target. */
struct port {
    int32_t real, imaginary;
    double complex factor;
};

struct line {
    struct port *ports;
    int64_t length; /* in floats */
};

/* The usual place of number i, with the factor 1. */
struct port plain_port(int64_t i);

/* exp(-2 pi i k / n) */
double complex turn(int64_t k, int64_t n);

/* Appends the factors that make number k of `out` the sum over j < count of in[j] turn(j k, count).
 * The ports must name each place of their line once. */
bool add_fourier_factors(const struct factoring *factoring, int64_t count, struct line in,
                         struct line out);
