#include <inttypes.h>
#include <math.h>

#include "formats/matrix/file.h"
#include "kernels/ops/neighbour/convolve.h"
#include "ops/neighbour/filters.h"
#include "steps/step.h"

enum { ARG_FILE, ARG_SCALE, ARG_OFFSET, ARG_BORDER };

#define SMALLEST_SCALE 1e-30
#define LARGEST_VALUE 1e30

static bool take_kernel(struct step *step, const struct matrix *matrix, cuimg_error *error) {
    if (matrix->rows % 2 == 0 || matrix->columns % 2 == 0 ||
        max64(matrix->rows, matrix->columns) > MAX_KERNEL_SIDE)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.500s: a kernel's sides must be odd and at most %d, but this is %" PRId64
                    " wide and %" PRId64 " high",
                    step->args[ARG_FILE].text, MAX_KERNEL_SIDE, matrix->columns, matrix->rows);
    step->prepared = prepare_kernel(matrix->values, (int)matrix->rows, (int)matrix->columns,
                                    step->args[ARG_SCALE].number,
                                    (enum border)step->args[ARG_BORDER].choice, error);
    return step->prepared != NULL;
}

static bool prepare_convolve(struct step *step, cuimg_error *error) {
    const struct argument *scale = &step->args[ARG_SCALE];
    if (scale->given && fabs(scale->number) < SMALLEST_SCALE)
        return fail(error, CUIMG_ERROR_USAGE, "scale divides the sum, so it cannot be '%.200s'",
                    scale->text);
    struct matrix *matrix = matrix_load(step->args[ARG_FILE].text, error);
    const bool ok = matrix && take_kernel(step, matrix, error);
    free(matrix);
    return ok;
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const double offset =
        step->args[ARG_OFFSET].number * plan->out.layout.white / plan->counts_white;
    return plan_convolution(plan, step->prepared, offset, false, error);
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
    .takes_float = true,
    .examples = {"convolve=kernels/binomial5.txt", "convolve=kernels/emboss.txt:offset=128",
                 "convolve=kernels/disc15.txt:border=skip",
                 "convolve=kernels/motion9.txt:border=replicate",
                 "convolve=kernels/laplacian.txt:scale=0.0003:offset=100",
                 "convolve=kernels/binomial5.txt:scale=0.01:offset=-3000000:border=skip"},
    .prepare = prepare_convolve,
    .plan = plan_step,
};
