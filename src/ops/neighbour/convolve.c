#include "ops/neighbour/convolve.h"

#include <tgmath.h>

#include "core/vectorise.h"
#include "ops/neighbour/neighbourhood.h"

_Static_assert((int)MAX_KERNEL_RADIUS <= (int)MAX_RADIUS, "the skeleton holds every kernel");

/* The sums of this many samples, in each of two rows, stay in registers through all of the taps. */
enum { ROWS = 2, RUN = STRETCH_VECTOR / ROWS };

/* An input sample with its weight in each of the rows, so that one load serves both. */
struct tap {
    int line, offset;
    float floats[ROWS];
    double doubles[ROWS];
};

/* Ends a list of taps. With a count, GCC would fuse pairs of taps and no longer vectorise. */
enum { NO_LINE = -1, LONGEST_LIST = MAX_KERNEL_SIDE * (MAX_KERNEL_SIDE + ROWS - 1) + 1 };

static double weight_at(const struct convolution *kernel, int x, int y) {
    const int height = 2 * kernel->radius_y + 1, i = x * height + y;
    if (y < 0 || y >= height)
        return 0;
    return kernel->in_double ? kernel->weights.doubles[i] : kernel->weights.floats[i];
}

/* Passes over those that have no weight, which could not change a sum, but leaves at least one. */
static void list_taps(const struct convolution *kernel, int channels, struct tap *taps) {
    const struct tap *start = taps;
    for (int x = 0; x <= 2 * kernel->radius_x; x++) {
        for (int line = 0; line < 2 * kernel->radius_y + ROWS; line++) {
            const double upper = weight_at(kernel, x, line), lower = weight_at(kernel, x, line - 1);
            if (upper != 0 || lower != 0)
                *taps++ = (struct tap){line,
                                       (x - kernel->radius_x) * channels,
                                       {(float)upper, (float)lower},
                                       {upper, lower}};
        }
    }
    if (taps == start)
        *taps++ = (struct tap){0};
    taps->line = NO_LINE;
}

/* For the run from sample `first` of a row of the stretch. False where no edge cuts the kernel. */
static bool find_corrections(const struct op *op, const struct stretch *stretch, int row,
                             int64_t first, double corrections[RUN]) {
    const struct convolution *kernel = op->params;
    const int channels = op->in.layout.channels, radius = kernel->radius_x;
    const int64_t width = op->in.width, height = op->in.height;
    const int64_t start = stretch->x * channels + first, margin = (int64_t)radius * channels;
    const int cut_y = cut_at(min64(stretch->y + row, height - 1), height, kernel->radius_y);
    if (cut_y == 0 && start >= margin && start + RUN + margin <= width * channels)
        return false;
    const double *table = op->tables;
    for (int i = 0; i < RUN; i++) {
        const int64_t x = min64(stretch->x + (int)(first + i) / channels, width - 1);
        corrections[i] = table[correction_index(kernel, cut_at(x, width, radius), cut_y)];
    }
    return true;
}

/* No sample is negative, but without fabs() GCC would load it again for each of the rows. */
SPECIALISED float sample_of(const struct stretch *stretch, const struct tap *tap, int64_t x) {
    return fabsf(((const float *)stretch->in[tap->line] + tap->offset)[x]);
}

SPECIALISED void store_run(const float values[RUN], uint8_t *restrict out, int64_t first,
                           struct layout layout) {
    const float white = (float)layout.white;
    if (layout.type == SAMPLE_U8)
        for (int i = 0; i < RUN; i++)
            store_sample(out, first + i, SAMPLE_U8, round_to_sample(values[i], white));
    else
        for (int i = 0; i < RUN; i++)
            store_sample(out, first + i, SAMPLE_U16, round_to_sample(values[i], white));
}

/* C has no other way to write a loop once for both float and double. */
#define DEFINE_CONVOLVE(real)                                                                      \
    VECTORISED_FMA static void convolve_##real(const struct op *op,                                \
                                               const struct stretch *stretch) {                    \
        const struct convolution *kernel = op->params;                                             \
        const struct layout layout = op->in.layout;                                                \
        const real factor = (real)kernel->factor, offset = (real)kernel->offset;                   \
        for (int64_t first = 0; first < (int64_t)stretch->pixels * layout.channels;                \
             first += RUN) {                                                                       \
            const struct tap *tap = stretch->context;                                              \
            real sums[ROWS][RUN];                                                                  \
            for (int i = 0; i < RUN; i++) {                                                        \
                sums[0][i] = tap->real##s[0] * sample_of(stretch, tap, first + i);                 \
                sums[1][i] = tap->real##s[1] * sample_of(stretch, tap, first + i);                 \
            }                                                                                      \
            for (tap++; tap->line != NO_LINE; tap++) {                                             \
                for (int i = 0; i < RUN; i++) {                                                    \
                    const real sample = sample_of(stretch, tap, first + i);                        \
                    sums[0][i] = fma(tap->real##s[0], sample, sums[0][i]);                         \
                    sums[1][i] = fma(tap->real##s[1], sample, sums[1][i]);                         \
                }                                                                                  \
            }                                                                                      \
            for (int row = 0; row < ROWS; row++) {                                                 \
                double corrections[RUN];                                                           \
                if (kernel->border == BORDER_SKIP &&                                               \
                    find_corrections(op, stretch, row, first, corrections))                        \
                    for (int i = 0; i < RUN; i++)                                                  \
                        sums[row][i] *= (real)corrections[i];                                      \
                float values[RUN];                                                                 \
                for (int i = 0; i < RUN; i++)                                                      \
                    values[i] = (float)fma(sums[row][i], factor, offset);                          \
                store_run(values, stretch->out[row], first, layout);                               \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_CONVOLVE(float)
DEFINE_CONVOLVE(double)

/* One row at a time, since a zero weight would not cancel an infinite sample. */
VECTORISED_FMA REGISTER_TILED static void convolve_floats(const struct op *op,
                                                          const struct stretch *stretch) {
    const struct convolution *kernel = op->params;
    for (int64_t first = 0; first < (int64_t)stretch->pixels * op->in.layout.channels;
         first += RUN) {
        double sums[RUN] = {0}, corrections[RUN];
        for (const struct tap *tap = stretch->context; tap->line != NO_LINE; tap++) {
            if (tap->doubles[0] == 0)
                continue;
            const float *samples = (const float *)stretch->in[tap->line] + tap->offset + first;
            for (int i = 0; i < RUN; i++)
                sums[i] = fma(tap->doubles[0], (double)samples[i], sums[i]);
        }
        if (kernel->border == BORDER_SKIP && find_corrections(op, stretch, 0, first, corrections))
            for (int i = 0; i < RUN; i++)
                sums[i] *= corrections[i];
        for (int i = 0; i < RUN; i++)
            ((float *)stretch->out[0])[first + i] =
                sum_to_float((float)fma(sums[i], kernel->factor, kernel->offset));
    }
}

static void convolve_cpu(const struct op *op, const struct task *task, void *scratch) {
    const struct convolution *kernel = op->params;
    const bool floats = op->in.layout.type == SAMPLE_F32;
    struct tap taps[LONGEST_LIST];
    list_taps(kernel, op->in.layout.channels, taps);
    const struct neighbourhood neighbourhood = {
        .radius_x = kernel->radius_x,
        .border = kernel->border,
        .rows_at_once = floats ? 1 : ROWS,
        .as_float = true,
        .keeps_alpha = !kernel->filters_alpha,
        .filter = floats              ? convolve_floats
                  : kernel->in_double ? convolve_double
                                      : convolve_float,
        .context = taps,
    };
    filter_neighbourhoods(&neighbourhood, op, task, scratch);
}

static double convolve_cost(const struct op *op) {
    return TAP_NS / 2 * op_row_taps(op) *
           (2 * ((const struct convolution *)op->params)->radius_x + 1);
}

const struct op_kind convolve_op = {.name = "convolve",
                                    .sums = true,
                                    .input_rows = rows_within_radius,
                                    .cpu = convolve_cpu,
                                    .gpu = ON_GPU(launch_convolve),
                                    .cost = convolve_cost};
