/* After Makhoul: take the even samples, and then the odd ones backwards. Coefficient k is the real
 * part of their Fourier transform's number k, once that is multiplied by twiddle(k, 4n). The
 * inverse of an orthonormal matrix is its transpose. */
#include "ops/product/cosine.h"

static int32_t reordered(int64_t i, int64_t n) {
    return (int32_t)(2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1);
}

static double complex output_twiddle(int64_t k, int64_t n) {
    return sqrt((k == 0 ? 1.0 : 2.0) / (double)n) * twiddle(k, 4 * n);
}

static bool add_odd_length(const struct factoring *factoring, int64_t n, struct fft_index *in,
                           struct fft_index *out) {
    for (int64_t i = 0; i < n; i++) {
        in[i] = (struct fft_index){reordered(i, n), NO_INDEX, 1};
        out[i] = (struct fft_index){(int32_t)i, NO_INDEX, output_twiddle(i, n)};
    }
    return add_fourier_factors(factoring, n, (struct line){in, n}, (struct line){out, n});
}

/* Coefficient k is the real part of the sum of this times Z[j], over two j. */
static double complex share_of_half(int64_t k, int64_t j, int64_t n) {
    const double complex whole = output_twiddle(k, n) / 2, odd = I * twiddle(k, n) * whole;
    return (k % (n / 2) == j ? whole - odd : 0) + ((n - k) % (n / 2) == j ? conj(whole + odd) : 0);
}

/* Z[j] and its mirror image make four coefficients, or two where it is its own. */
static void fill_untangling_butterfly(const struct factoring *factoring, int64_t j, int64_t n) {
    const int64_t half = n / 2, numbers[2] = {j, (half - j) % half};
    const bool absent[2] = {false, numbers[1] == j};
    for (int64_t u = 0; u < 4; u++) {
        const int64_t k = numbers[u / 2] + u % 2 * half;
        const struct leg result = {u, absent[u / 2] ? NO_INDEX : (int32_t)k};
        for (int64_t t = 0; t < 2; t++) {
            const struct fft_index from =
                absent[t] ? (struct fft_index){NO_INDEX, NO_INDEX, 0} : plain_index(numbers[t]);
            const double complex share = share_of_half(k, numbers[t], n);
            set_weight(factoring, j, (struct leg){2 * t, from.real}, result, creal(share));
            set_weight(factoring, j, (struct leg){2 * t + 1, from.imaginary}, result,
                       -cimag(share));
        }
    }
}

/* Two samples make one complex number, and a last factor untangles their transform Z. */
static bool add_even_length(const struct factoring *factoring, int64_t n, struct fft_index *in,
                            struct fft_index *out) {
    for (int64_t i = 0; i < n / 2; i++) {
        in[i] = (struct fft_index){reordered(2 * i, n), reordered(2 * i + 1, n), 1};
        out[i] = plain_index(i);
    }
    const struct factor_shape shape = {(int32_t)(n / 4 + 1), 4};
    if (!add_fourier_factors(factoring, n / 2, (struct line){in, n}, (struct line){out, n}) ||
        !add_factor(factoring, shape, n, n))
        return false;
    for (int64_t j = 0; j < shape.butterflies; j++)
        fill_untangling_butterfly(factoring, j, n);
    return true;
}

bool cosine_matrix(struct sparse_matrix *matrix, int64_t length, bool inverse, cuimg_error *error) {
    const struct factoring factoring = {matrix, inverse, error};
    struct fft_index *indices = allocate(2 * (size_t)length, sizeof *indices, error);
    const bool ok = indices && (length % 2 ? add_odd_length : add_even_length)(
                                   &factoring, length, indices, indices + length);
    free(indices);
    return ok;
}
