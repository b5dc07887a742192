/* dct, and its inverse. */
#include "ops/product/dct.h"
#include "steps/step.h"

#define SIDE_PARAM                                                                                 \
    {                                                                                              \
        .placeholder = "N", .type = PARAM_INTEGER, .min = 1, .max = MAX_COSINE_LENGTH,             \
        .help = "the side of a block; without it, the whole image is one block"                    \
    }

static int64_t block_side(const struct step *step) {
    return step->args[0].given ? (int64_t)step->args[0].number : INT64_MAX;
}

static bool plan_forward(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_dct(plan, block_side(step), false, error);
}

static bool plan_inverse(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_dct(plan, block_side(step), true, error);
}

const struct step_kind dct_step = {
    .name = "dct",
    .summary = "discrete cosine transform",
    .definition =
        "Divides the samples by white, and replaces each NxN block of each channel, alpha "
        "included, by its orthonormal DCT-II, as SciPy's dctn(norm=\"ortho\") gives it. "
        "Blocks start at the top left, and one that the edge cuts short is transformed "
        "at the size that it has. A block has at most 16384 pixels a side. The result "
        "is float: write it to .npy, or view it with spectrum.",
    .params = {SIDE_PARAM},
    .takes_float = true,
    .examples = {"dct=8", "dct=5", "dct"},
    .plan = plan_forward,
};

const struct step_kind idct_step = {
    .name = "idct",
    .summary = "inverse discrete cosine transform",
    .definition =
        "Undoes dct with the same N, as SciPy's idctn(norm=\"ortho\") does on each block. "
        "The result is float, with 1 as white: depth=8 makes it a picture again.",
    .params = {SIDE_PARAM},
    .takes_float = true,
    .examples = {"idct=8", "idct=16", "idct"},
    .plan = plan_inverse,
};
