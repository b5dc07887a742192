#include "ops/product/dct.h"
#include "steps/step.h"

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    return plan_dct(plan, step->args[0].given ? (int64_t)step->args[0].number : INT64_MAX, true,
                    error);
}

const struct step_kind idct_step = {
    .name = "idct",
    .summary = "inverse discrete cosine transform",
    .definition =
        "Undoes dct with the same N, as SciPy's idctn(norm=\"ortho\") does on each block. "
        "The result is float, with 1 as white: depth=8 makes it a picture again.",
    .params = {{.placeholder = "N",
                .type = PARAM_INTEGER,
                .min = 1,
                .max = MAX_COSINE_LENGTH,
                .help = "the side of a block; without it, the whole image is one block"}},
    .takes_float = true,
    .examples = {"idct=8", "idct=16", "idct"},
    .plan = plan_step,
};
