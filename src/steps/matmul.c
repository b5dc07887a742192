#include <inttypes.h>
#include <math.h>

#include "formats/matrix/file.h"
#include "ops/product/dense.h"
#include "steps/step.h"

enum { SIDES = 2 };

_Static_assert((int)MAX_MATRIX_SIDE <= (int)MAX_DENSE_SIDE, "every matrix file fits the product");

/* Indexed by enum dense_side, as the arguments are. A side that was not given has no values. */
struct factors {
    struct dense_matrix sides[SIDES];
    double gain, peak_gain; /* at the end, and at any time on the way */
    float values[];
};

static size_t value_count(const struct matrix *matrix) {
    return matrix ? (size_t)(matrix->rows * matrix->columns) : 0;
}

/* The most that a side can multiply a sample by. */
static double gain_of(const struct matrix *matrix, enum dense_side side) {
    if (!matrix)
        return 1;
    const bool by_rows = side == DENSE_LEFT;
    const int64_t lines = by_rows ? matrix->rows : matrix->columns;
    const int64_t terms = by_rows ? matrix->columns : matrix->rows;
    double most = 0;
    for (int64_t line = 0; line < lines; line++) {
        double sum = 0;
        for (int64_t k = 0; k < terms; k++)
            sum += fabs(matrix->values[by_rows ? line * terms + k : k * lines + line]);
        most = fmax(most, sum);
    }
    return most;
}

static struct factors *gather(struct matrix *const matrices[SIDES], cuimg_error *error) {
    const size_t count = value_count(matrices[DENSE_LEFT]) + value_count(matrices[DENSE_RIGHT]);
    struct factors *factors = allocate(1, sizeof *factors + count * sizeof(float), error);
    if (!factors)
        return NULL;
    const double left = gain_of(matrices[DENSE_LEFT], DENSE_LEFT),
                 right = gain_of(matrices[DENSE_RIGHT], DENSE_RIGHT);
    factors->gain = left * right;
    factors->peak_gain = fmax(left, 1) * fmax(right, 1);
    float *next = factors->values;
    for (int side = 0; side < SIDES; side++) {
        const struct matrix *matrix = matrices[side];
        factors->sides[side] = matrix ? (struct dense_matrix){matrix->rows, matrix->columns, next}
                                      : (struct dense_matrix){0};
        for (size_t i = 0; i < value_count(matrix); i++)
            *next++ = (float)matrix->values[i];
    }
    return factors;
}

static bool prepare_matmul(struct step *step, cuimg_error *error) {
    if (!step->args[DENSE_LEFT].given && !step->args[DENSE_RIGHT].given)
        return fail(error, CUIMG_ERROR_USAGE,
                    "needs a matrix: matmul:left=FILE, matmul:right=FILE, or both");
    struct matrix *matrices[SIDES] = {0};
    bool ok = true;
    for (int side = 0; ok && side < SIDES; side++) {
        if (step->args[side].given) {
            matrices[side] = matrix_load(step->args[side].text, error);
            ok = matrices[side] != NULL;
        }
    }
    struct factors *factors = ok ? gather(matrices, error) : NULL;
    if (factors && check_gain(factors->peak_gain, error))
        step->prepared = factors;
    else
        free(factors);
    for (int side = 0; side < SIDES; side++)
        free(matrices[side]);
    return step->prepared != NULL;
}

static bool fail_to_fit(const struct dense_matrix *matrix, struct shape image, const char *side,
                        const char *need, cuimg_error *error) {
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "the %s matrix has %" PRId64 " rows and %" PRId64 " columns, and the image %" PRId64
                " rows and %" PRId64 " columns; the matrix needs %s of the image",
                side, matrix->rows, matrix->columns, image.height, image.width, need);
}

static bool plan_matmul(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct factors *factors = step->prepared;
    const struct dense_matrix *sides = factors->sides;
    const struct dense_matrix *left = sides[DENSE_LEFT].values ? &sides[DENSE_LEFT] : NULL;
    const struct dense_matrix *right = sides[DENSE_RIGHT].values ? &sides[DENSE_RIGHT] : NULL;
    if (left && left->columns != plan->out.height)
        return fail_to_fit(left, plan->out, "left", "a column for each row", error);
    if (right && right->rows != plan->out.width)
        return fail_to_fit(right, plan->out, "right", "a row for each column", error);
    const double peak = plan->gain * factors->peak_gain;
    plan->transform.is_affine = false;
    plan->gain *= factors->gain;
    return check_gain(peak, error) && plan_dense_product(plan, left, right, error);
}

const struct step_kind matmul_step = {
    .name = "matmul",
    .summary = "multiply by your own matrices",
    .definition = "Divides the samples by white, and replaces each channel X, alpha included, by "
                  "the matrix product L X R. Either matrix may be left out. The result is float, "
                  "with as many rows as L and as many columns as R. A matrix is a .npy file, or "
                  "text with one row a line, and has at most 16384 rows and columns.",
    .params = {[DENSE_LEFT] = {.key = "left",
                               .placeholder = "FILE",
                               .type = PARAM_FILE,
                               .help = "L, with a column for each row of the image"},
               [DENSE_RIGHT] = {.key = "right",
                                .placeholder = "FILE",
                                .type = PARAM_FILE,
                                .help = "R, with a row for each column of the image"}},
    .takes_float = true,
    .examples = {"resize=8x8,matmul:left=matrices/haar.txt:right=matrices/halve.txt"},
    .prepare = prepare_matmul,
    .plan = plan_matmul,
};
