#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/matrix/file.h"
#include "ops/neighbour/convolve.h"
#include "ops/neighbour/neighbourhood.h"
#include "steps/step.h"

enum { ARG_FILE, ARG_SCALE, ARG_OFFSET, ARG_BORDER };

/* Weights cancel when their sum is under this share of their absolute sum. */
#define CANCELLED 1e-6
#define SMALLEST_SCALE 1e-30
#define LARGEST_VALUE 1e30

/* One rounding to float changes a value by at most this share. */
#define FLOAT_ROUNDING (FLT_EPSILON / 2)
/* More than all the taps together can lose by being too small for float. */
#define FLOAT_UNDERFLOW FLT_MIN
/* Outside the sum: of the weights, the correction and the factor, and in applying the last two. */
enum { OTHER_ROUNDINGS = 5 };

struct prepared {
    struct convolution kernel; /* in double, and without its offset */
    double float_error;        /* the most that float can be wrong by, as a share of white */
    int correction_count;
    double corrections[];
};

struct weight_sums {
    double plain, absolute;
    double partial; /* of `absolute` after each tap, since every step of a sum rounds */
};

static struct weight_sums sum_weights(const struct convolution *kernel, int cut_x, int cut_y) {
    const int rx = kernel->radius_x, ry = kernel->radius_y;
    struct weight_sums sums = {0, 0, 0};
    for (int x = cut_first(cut_x, rx); x < cut_end(cut_x, rx); x++) {
        for (int y = cut_first(cut_y, ry); y < cut_end(cut_y, ry); y++) {
            const double weight = kernel->weights.doubles[x * (2 * ry + 1) + y];
            sums.plain += weight;
            sums.absolute += fabs(weight);
            sums.partial += sums.absolute;
        }
    }
    return sums;
}

static bool cancels(struct weight_sums sums) {
    return sums.absolute == 0 || fabs(sums.plain) < CANCELLED * sums.absolute;
}

/* Brings the weights near 1, where float neither overflows nor underflows, by a power of two so
 * that whole numbers still sum exactly. */
static void take_weights(struct convolution *kernel, const struct matrix *matrix,
                         const struct argument *scale) {
    const int64_t count = matrix->rows * matrix->columns;
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(matrix->values[i]));
    int exponent;
    frexp(largest, &exponent);
    for (int64_t i = 0; i < count; i++)
        kernel->weights.doubles[i % matrix->columns * matrix->rows + i / matrix->columns] =
            ldexp(matrix->values[i], -exponent);
    const struct weight_sums whole = sum_weights(kernel, 0, 0);
    kernel->factor = scale->given     ? ldexp(1 / scale->number, exponent)
                     : cancels(whole) ? ldexp(1, exponent)
                                      : 1 / whole.plain;
}

static void account_for_cut(struct prepared *prepared, int cut_x, int cut_y,
                            struct weight_sums whole) {
    const struct convolution *kernel = &prepared->kernel;
    const struct weight_sums used = sum_weights(kernel, cut_x, cut_y);
    const double correction = cancels(whole) || cancels(used) ? 1 : whole.plain / used.plain;
    prepared->corrections[correction_index(kernel, cut_x, cut_y)] = correction;
    const double error =
        (used.partial + OTHER_ROUNDINGS * used.absolute) * FLOAT_ROUNDING + FLOAT_UNDERFLOW;
    prepared->float_error = fmax(prepared->float_error, error * fabs(correction * kernel->factor));
}

static bool prepare_kernel(struct step *step, const struct matrix *matrix, cuimg_error *error) {
    if (matrix->rows % 2 == 0 || matrix->columns % 2 == 0 ||
        max64(matrix->rows, matrix->columns) > MAX_KERNEL_SIDE)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.500s: a kernel's sides must be odd and at most %d, but this is %" PRId64
                    " wide and %" PRId64 " high",
                    step->args[ARG_FILE].text, MAX_KERNEL_SIDE, matrix->columns, matrix->rows);
    const int radius_x = (int)matrix->columns / 2, radius_y = (int)matrix->rows / 2;
    const enum border border = (enum border)step->args[ARG_BORDER].choice;
    const int cuts_x = border == BORDER_SKIP ? cut_count(radius_x) : 1;
    const int cuts_y = border == BORDER_SKIP ? cut_count(radius_y) : 1;
    struct prepared *prepared = step->prepared =
        allocate_zeroed(1, sizeof *prepared + sizeof(double) * cuts_x * cuts_y, error);
    if (!prepared)
        return false;
    prepared->kernel.radius_x = radius_x;
    prepared->kernel.radius_y = radius_y;
    prepared->kernel.border = border;
    prepared->correction_count = cuts_x * cuts_y;
    take_weights(&prepared->kernel, matrix, &step->args[ARG_SCALE]);
    const struct weight_sums whole = sum_weights(&prepared->kernel, 0, 0);
    for (int cut = 0; cut < prepared->correction_count; cut++)
        account_for_cut(prepared, cut % cuts_x, cut / cuts_x, whole);
    return true;
}

static bool prepare_convolve(struct step *step, cuimg_error *error) {
    const struct argument *scale = &step->args[ARG_SCALE];
    if (scale->given && fabs(scale->number) < SMALLEST_SCALE)
        return fail(error, CUIMG_ERROR_USAGE, "scale divides the sum, so it cannot be '%.200s'",
                    scale->text);
    struct matrix *matrix = matrix_load(step->args[ARG_FILE].text, error);
    const bool ok = matrix && prepare_kernel(step, matrix, error);
    free(matrix);
    return ok;
}

/* An error under half a count leaves the result within 1, and a flat image flat. */
static bool float_suffices(const struct prepared *prepared, double offset, double white) {
    const double worst = prepared->float_error * white + 2 * FLOAT_ROUNDING * fabs(offset);
    return worst < 0.5 - 2 * FLOAT_ROUNDING * white;
}

static bool plan_convolve(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct prepared *prepared = step->prepared;
    const double white = plan->out.layout.white;
    struct op *op = plan_neighbourhood(plan, &convolve_op, prepared->kernel.radius_y, error);
    struct convolution *kernel = op ? op_add_params(op, sizeof *kernel, error) : NULL;
    if (!kernel)
        return false;
    memcpy(kernel, &prepared->kernel, sizeof *kernel);
    kernel->offset = step->args[ARG_OFFSET].number * white / plan->counts_white;
    kernel->in_double = !float_suffices(prepared, kernel->offset, white);
    for (int i = 0; !kernel->in_double && i < MAX_TAPS; i++)
        kernel->weights.floats[i] = (float)prepared->kernel.weights.doubles[i];
    if (kernel->border != BORDER_SKIP)
        return true;
    if (!op_add_tables(op, sizeof(double) * prepared->correction_count, error))
        return false;
    memcpy(op->tables, prepared->corrections, op->tables_size);
    return true;
}

const struct step_kind convolve_step = {
    .name = "convolve",
    .summary = "apply your own kernel",
    .definition =
        "Lays the kernel on each pixel as it is written, without flipping it, as OpenCV's filter2D "
        "does. Each colour sample becomes the weighted sum, divided by the scale, plus the offset; "
        "alpha is copied. The scale is by default the sum of the weights, or 1 if they cancel, "
        "which means that their sum is under a millionth of their absolute sum. With border=skip, "
        "taps outside the image are left out, and the scale shrinks by their share of the kernel's "
        "sum, unless the whole kernel or the rest of it cancels. Within 1 of the result in "
        "float64.",
    .params = {[ARG_FILE] = {.placeholder = "FILE",
                             .type = PARAM_FILE,
                             .required = true,
                             .help = "a matrix, as text or .npy, with odd sides of up to 15"},
               [ARG_SCALE] = {.key = "scale",
                              .placeholder = "S",
                              .type = PARAM_REAL,
                              .min = -LARGEST_VALUE,
                              .max = LARGEST_VALUE,
                              .help = "divides the sum; by default the sum of the weights"},
               [ARG_OFFSET] = {.key = "offset",
                               .placeholder = "O",
                               .type = PARAM_REAL,
                               .min = -LARGEST_VALUE,
                               .max = LARGEST_VALUE,
                               .preset = "0",
                               .help = "is added after that, in the input's own counts"},
               [ARG_BORDER] = BORDER_PARAM("mirror")},
    .examples = {"convolve=kernels/binomial5.txt", "convolve=kernels/emboss.txt:offset=128",
                 "convolve=kernels/disc15.txt:border=skip",
                 "convolve=kernels/motion9.txt:border=replicate",
                 "convolve=kernels/laplacian.txt:scale=0.0003:offset=100",
                 "convolve=kernels/binomial5.txt:scale=0.01:offset=-3000000:border=skip"},
    .prepare = prepare_convolve,
    .plan = plan_convolve,
};
