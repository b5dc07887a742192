/* After Makhoul: take the even samples, and then the odd ones backwards. Coefficient k is the real
 * part of their Fourier transform's number k, once that is turned by k / 4n. The inverse of an
 * orthonormal matrix is its transpose. */
#include "ops/product/cosine.h"

static int32_t reordered(int64_t i, int64_t n) {
    return (int32_t)(2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1);
}

static double complex last_turn(int64_t k, int64_t n) {
    return sqrt((k == 0 ? 1.0 : 2.0) / (double)n) * turn(k, 4 * n);
}

static bool add_odd_length(const struct factoring *factoring, int64_t n, struct port *in,
                           struct port *out) {
    for (int64_t i = 0; i < n; i++) {
        in[i] = (struct port){reordered(i, n), NO_PLACE, 1};
        out[i] = (struct port){(int32_t)i, NO_PLACE, last_turn(i, n)};
    }
    return add_fourier_factors(factoring, n, (struct line){in, n}, (struct line){out, n});
}

/* Coefficient k is the real part of the sum of this times Z[j], over two j. */
static double complex share_of_half(int64_t k, int64_t j, int64_t n) {
    const double complex whole = last_turn(k, n) / 2, odd = I * turn(k, n) * whole;
    return (k % (n / 2) == j ? whole - odd : 0) + ((n - k) % (n / 2) == j ? conj(whole + odd) : 0);
}

/* Z[j] and its mirror image make four coefficients, or two where it is its own. */
static void fill_untangling_block(const struct factoring *factoring, int64_t j, int64_t n) {
    const int64_t half = n / 2, numbers[2] = {j, (half - j) % half};
    const bool absent[2] = {false, numbers[1] == j};
    for (int64_t u = 0; u < 4; u++) {
        const int64_t k = numbers[u / 2] + u % 2 * half;
        const struct terminal result = {u, absent[u / 2] ? NO_PLACE : (int32_t)k};
        for (int64_t t = 0; t < 2; t++) {
            const struct port from =
                absent[t] ? (struct port){NO_PLACE, NO_PLACE, 0} : plain_port(numbers[t]);
            const double complex share = share_of_half(k, numbers[t], n);
            connect_terminals(factoring, j, (struct terminal){2 * t, from.real}, result,
                              creal(share));
            connect_terminals(factoring, j, (struct terminal){2 * t + 1, from.imaginary}, result,
                              -cimag(share));
        }
    }
}

/* Two samples make one complex number, and a last factor untangles their transform Z. */
static bool add_even_length(const struct factoring *factoring, int64_t n, struct port *in,
                            struct port *out) {
    for (int64_t i = 0; i < n / 2; i++) {
        in[i] = (struct port){reordered(2 * i, n), reordered(2 * i + 1, n), 1};
        out[i] = plain_port(i);
    }
    const struct factor_shape shape = {(int32_t)(n / 4 + 1), 4};
    if (!add_fourier_factors(factoring, n / 2, (struct line){in, n}, (struct line){out, n}) ||
        !add_factor(factoring, shape, n, n))
        return false;
    for (int64_t j = 0; j < shape.blocks; j++)
        fill_untangling_block(factoring, j, n);
    return true;
}

bool cosine_matrix(struct sparse_matrix *matrix, int64_t length, bool inverse, cuimg_error *error) {
    const struct factoring factoring = {matrix, inverse, error};
    struct port *ports = allocate(2 * (size_t)length, sizeof *ports, error);
    const bool ok = ports && (length % 2 ? add_odd_length : add_even_length)(&factoring, length,
                                                                             ports, ports + length);
    free(ports);
    return ok;
}
