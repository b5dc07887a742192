#include "ops/product/dct.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_dct(plan, step->args[0].given ? (int64_t)step->args[0].number : INT64_MAX, false,
                    error);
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
    .params = {{.placeholder = "N",
                .type = PARAM_INTEGER,
                .min = 1,
                .max = MAX_COSINE_LENGTH,
                .help = "the side of a block; without it, the whole image is one block"}},
    .takes_float = true,
    .examples = {"dct=8", "dct=5", "dct"},
    .plan = plan_step,
};
