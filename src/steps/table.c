#include "steps/step.h"

/* clang-format off */
#define FOR_EACH_STEP(X) \
    X(copy) X(gray) X(smooth) \
    X(resize) X(blur) X(dct) X(idct) X(matmul) \
    X(convolve) X(sharpen) X(edges) X(median) \
    X(erode) X(dilate) X(open) X(close) \
    X(normalize) X(levels) X(clahe) X(threshold) X(invert) X(spectrum) \
    X(subtract) X(divide) \
    X(crop) X(pad) X(rotate) X(warp) X(flip) X(rgb) X(srgb) X(flatten) X(depth) \
    X(tile)
/* clang-format on */

#define DECLARE(name) extern const struct step_kind name##_step;
FOR_EACH_STEP(DECLARE)

#define LIST(name) &name##_step,
const struct step_kind *const step_kinds[] = {FOR_EACH_STEP(LIST) NULL};

const char *const border_names[] = {"skip", "mirror", "replicate", NULL};

bool always(const struct step *step) {
    return true;
}
