/* Stockham's FFT has a factor for each radix of the length. A length with a large prime becomes
 * Bluestein's convolution, which is two transforms of a longer and more convenient one. */
#include "ops/product/fourier.h"

/* Primes are merged up to this, since each factor is a pass over the line. */
enum { LARGEST_MERGED_RADIX = 8 };

struct fft_index plain_index(int64_t i) {
    return (struct fft_index){(int32_t)(2 * i), (int32_t)(2 * i + 1), 1};
}

double complex twiddle(int64_t k, int64_t n) {
    return cexp(-2 * M_PI * I * (double)(k % n) / (double)n);
}

static int64_t next_radix(int64_t rest) {
    for (int64_t radix = LARGEST_MERGED_RADIX; radix > 1; radix--)
        if (rest % radix == 0)
            return radix;
    int64_t prime = min64(rest, LARGEST_MERGED_RADIX);
    while (rest % prime != 0)
        prime++;
    return prime;
}

/* In complex products. */
static int64_t cost_of(int64_t count) {
    int64_t radices = 0;
    for (int64_t rest = count; rest > 1; rest /= next_radix(rest))
        radices += next_radix(rest);
    return count * radices;
}

/* One factor. Its butterfly b makes result(b, u) from source(b, t), for each u and t below the
 * radix.
 */
struct pass {
    int64_t count, radix;
    int64_t done;                   /* the product of the radices before */
    const double complex *twiddles; /* twiddle(k, count) */
};

static int64_t source_of(const struct pass *pass, int64_t butterfly, int64_t t) {
    return butterfly + t * (pass->count / pass->radix);
}

static int64_t result_of(const struct pass *pass, int64_t butterfly, int64_t u) {
    return butterfly / pass->done * pass->done * pass->radix + u * pass->done +
           butterfly % pass->done;
}

static double complex weight_of(const struct pass *pass, int64_t t, int64_t result) {
    const int64_t span = pass->done * pass->radix;
    return pass->twiddles[t * result % span * (pass->count / span)];
}

/* Moves from all but the count and the twiddles being zero to the first. False after the last. */
static bool next_pass(struct pass *pass) {
    const bool first = pass->done == 0;
    pass->done = first ? 1 : pass->done * pass->radix;
    pass->radix = next_radix(pass->count / pass->done);
    return first || pass->done < pass->count;
}

static double complex *all_twiddles(int64_t count, cuimg_error *error) {
    double complex *twiddles = allocate((size_t)count, sizeof *twiddles, error);
    for (int64_t k = 0; twiddles && k < count; k++)
        twiddles[k] = twiddle(k, count);
    return twiddles;
}

static void fill_butterfly(const struct factoring *factoring, const struct pass *pass,
                           int64_t butterfly, const struct fft_index *in,
                           const struct fft_index *out) {
    for (int64_t u = 0; u < pass->radix; u++) {
        const int64_t result = result_of(pass, butterfly, u);
        const struct fft_index to = out ? out[result] : plain_index(result);
        const struct leg real = {2 * u, to.real}, imaginary = {2 * u + 1, to.imaginary};
        for (int64_t t = 0; t < pass->radix; t++) {
            const int64_t source = source_of(pass, butterfly, t);
            const struct fft_index from = in ? in[source] : plain_index(source);
            const struct leg x = {2 * t, from.real}, y = {2 * t + 1, from.imaginary};
            const double complex weight = from.factor * weight_of(pass, t, result) * to.factor;
            set_weight(factoring, butterfly, x, real, creal(weight));
            set_weight(factoring, butterfly, y, real, -cimag(weight));
            set_weight(factoring, butterfly, x, imaginary, cimag(weight));
            set_weight(factoring, butterfly, y, imaginary, creal(weight));
        }
    }
}

/* A line without indices has the plain ones. */
static bool add_passes(const struct factoring *factoring, int64_t count,
                       const double complex *twiddles, struct line in, struct line out) {
    const struct line plain = {NULL, 2 * count};
    for (struct pass pass = {.count = count, .twiddles = twiddles}; next_pass(&pass);) {
        const struct line from = pass.done == 1 ? in : plain;
        const struct line to = pass.done * pass.radix == count ? out : plain;
        const struct factor_shape shape = {(int32_t)(count / pass.radix),
                                           (int32_t)(2 * pass.radix)};
        if (!add_factor(factoring, shape, from.length, to.length))
            return false;
        for (int64_t butterfly = 0; butterfly < shape.butterflies; butterfly++)
            fill_butterfly(factoring, &pass, butterfly, from.indices, to.indices);
    }
    return true;
}

/* Transforms the factors of `from` here and now. Returns the line that has the result. */
static struct fft_index *transform_factors(int64_t count, const double complex *twiddles,
                                           struct fft_index *from, struct fft_index *to) {
    for (struct pass pass = {.count = count, .twiddles = twiddles}; next_pass(&pass);) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t butterfly = i / pass.radix,
                          result = result_of(&pass, butterfly, i % pass.radix);
            to[result] = plain_index(result);
            to[result].factor = 0;
            for (int64_t t = 0; t < pass.radix; t++)
                to[result].factor +=
                    weight_of(&pass, t, result) * from[source_of(&pass, butterfly, t)].factor;
        }
        struct fft_index *spare = from;
        from = to;
        to = spare;
    }
    return from;
}

/* With chirp(j) = twiddle(j^2, 2 count), twiddle(j k, count) is chirp(j) chirp(k) / chirp(k - j).
 * The second transform stands for an inverse one, and so has its results in reverse order. */
static bool add_convolution(const struct factoring *factoring, int64_t count, int64_t longer,
                            const double complex *twiddles, struct line in, struct line out) {
    struct fft_index *entering = allocate(4 * (size_t)longer, sizeof *entering, factoring->error);
    if (!entering)
        return false;
    struct fft_index *leaving = entering + longer, *filter = leaving + longer;
    for (int64_t j = 0; j < longer; j++)
        entering[j] = leaving[j] = filter[j] = (struct fft_index){NO_INDEX, NO_INDEX, 0};
    for (int64_t j = 0; j < count; j++) {
        const double complex chirp = twiddle(j * j, 2 * count);
        const int64_t opposite = (longer - j) % longer;
        entering[j] = in.indices[j];
        entering[j].factor *= chirp;
        leaving[opposite] = out.indices[j];
        leaving[opposite].factor *= chirp;
        filter[j].factor = filter[opposite].factor = conj(chirp) / (double)longer;
    }
    filter = transform_factors(longer, twiddles, filter, filter + longer);
    const bool ok = add_passes(factoring, longer, twiddles, (struct line){entering, in.length},
                               (struct line){filter, 2 * longer}) &&
                    add_passes(factoring, longer, twiddles, (struct line){NULL, 2 * longer},
                               (struct line){leaving, out.length});
    free(entering);
    return ok;
}

/* The cheapest that is long enough, among a power of two times a small number. */
static int64_t convolution_length(int64_t count) {
    int64_t best = 0;
    for (int64_t odd = 1; odd < LARGEST_MERGED_RADIX; odd += 2) {
        int64_t length = odd;
        while (length < 2 * count - 1)
            length *= 2;
        best = best == 0 || cost_of(length) < cost_of(best) ? length : best;
    }
    return best;
}

bool add_fourier_factors(const struct factoring *factoring, int64_t count, struct line in,
                         struct line out) {
    const int64_t longer = convolution_length(count);
    const bool direct = cost_of(count) <= 2 * cost_of(longer);
    double complex *twiddles = all_twiddles(direct ? count : longer, factoring->error);
    const bool ok =
        twiddles && (direct ? add_passes(factoring, count, twiddles, in, out)
                            : add_convolution(factoring, count, longer, twiddles, in, out));
    free(twiddles);
    return ok;
}
