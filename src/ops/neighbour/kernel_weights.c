/* From a user's weights to a struct convolution. */
#include <string.h>

#include "core/memory.h"
#include "ops/neighbour/convolve.h"
#include "ops/neighbour/filters.h"
#include "ops/neighbour/neighbourhood.h"

/* Weights cancel when their sum is under this share of their absolute sum. */
#define CANCELLED 1e-6

/* One rounding to float changes a value by at most this share. */
#define FLOAT_ROUNDING (FLT_EPSILON / 2)
/* More than all the taps together can lose by being too small for float. */
#define FLOAT_UNDERFLOW FLT_MIN
/* Outside the sum: of the weights, the correction and the factor, and in applying the last two. */
enum { OTHER_ROUNDINGS = 5 };

struct prepared_kernel {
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
static void take_weights(struct convolution *kernel, const double *weights, double scale) {
    const int rows = 2 * kernel->radius_y + 1, columns = 2 * kernel->radius_x + 1,
              count = rows * columns;
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(weights[i]));
    int exponent;
    frexp(largest, &exponent);
    for (int i = 0; i < count; i++)
        kernel->weights.doubles[i % columns * rows + i / columns] = ldexp(weights[i], -exponent);
    const struct weight_sums whole = sum_weights(kernel, 0, 0);
    kernel->factor = scale != 0       ? ldexp(1 / scale, exponent)
                     : cancels(whole) ? ldexp(1, exponent)
                                      : 1 / whole.plain;
}

static void account_for_cut(struct prepared_kernel *prepared, int cut_x, int cut_y,
                            struct weight_sums whole) {
    const struct convolution *kernel = &prepared->kernel;
    const struct weight_sums used = sum_weights(kernel, cut_x, cut_y);
    const double correction = cancels(whole) || cancels(used) ? 1 : whole.plain / used.plain;
    prepared->corrections[correction_index(kernel, cut_x, cut_y)] = correction;
    const double error =
        (used.partial + OTHER_ROUNDINGS * used.absolute) * FLOAT_ROUNDING + FLOAT_UNDERFLOW;
    prepared->float_error = fmax(prepared->float_error, error * fabs(correction * kernel->factor));
}

struct prepared_kernel *prepare_kernel(const double *weights, int rows, int columns, double scale,
                                       enum border border, cuimg_error *error) {
    const int radius_x = columns / 2, radius_y = rows / 2;
    const int cuts_x = border == BORDER_SKIP ? cut_count(radius_x) : 1;
    const int cuts_y = border == BORDER_SKIP ? cut_count(radius_y) : 1;
    struct prepared_kernel *prepared =
        allocate_zeroed(1, sizeof *prepared + sizeof(double) * cuts_x * cuts_y, error);
    if (!prepared)
        return NULL;
    prepared->kernel.radius_x = radius_x;
    prepared->kernel.radius_y = radius_y;
    prepared->kernel.border = border;
    prepared->correction_count = cuts_x * cuts_y;
    take_weights(&prepared->kernel, weights, scale);
    const struct weight_sums whole = sum_weights(&prepared->kernel, 0, 0);
    for (int cut = 0; cut < prepared->correction_count; cut++)
        account_for_cut(prepared, cut % cuts_x, cut / cuts_x, whole);
    return prepared;
}

/* An error under half a count leaves the result within 1, and a flat image flat. */
static bool float_suffices(const struct prepared_kernel *prepared, double offset, double white) {
    const double worst = prepared->float_error * white + 2 * FLOAT_ROUNDING * fabs(offset);
    return worst < 0.5 - 2 * FLOAT_ROUNDING * white;
}

bool plan_convolution(struct plan *plan, const struct prepared_kernel *prepared, double offset,
                      bool filters_alpha, cuimg_error *error) {
    const struct layout layout = plan->out.layout;
    struct op *op = plan_neighbourhood(plan, &convolve_op, prepared->kernel.radius_y, error);
    struct convolution *kernel = op ? op_add_params(op, sizeof *kernel, error) : NULL;
    if (!kernel)
        return false;
    memcpy(kernel, &prepared->kernel, sizeof *kernel);
    kernel->offset = offset;
    kernel->filters_alpha = filters_alpha;
    kernel->in_double =
        layout.type == SAMPLE_F32 || !float_suffices(prepared, offset, layout.white);
    for (int i = 0; !kernel->in_double && i < MAX_TAPS; i++)
        kernel->weights.floats[i] = (float)prepared->kernel.weights.doubles[i];
    return kernel->border != BORDER_SKIP ||
           op_copy_tables(op, prepared->corrections, sizeof(double) * prepared->correction_count,
                          error);
}
