#include "steps/step.h"

/* clang-format off */
#define FOR_EACH_STEP(X) \
    X(copy) X(gray) X(smooth) \
    X(resize) X(blur) X(dct) X(idct) X(matmul) \
    X(convolve) X(sharpen) X(edges) X(median) \
    X(normalize) X(threshold) X(invert) X(spectrum) \
    X(crop) X(rotate) X(flip) X(rgb) X(flatten) X(depth)
/* clang-format on */

#define DECLARE(name) extern const struct step_kind name##_step __attribute__((weak));
FOR_EACH_STEP(DECLARE)

const struct step_kind *step_kinds_present[32];
__attribute__((constructor)) static void collect(void) {
    int n = 0;
#define LIST(name)                                                                                 \
    if (&name##_step)                                                                              \
        step_kinds_present[n++] = &name##_step;
    FOR_EACH_STEP(LIST)
}
extern const struct step_kind *const step_kinds[32] __attribute__((alias("step_kinds_present")));

const char *const border_names[] = {"skip", "mirror", "replicate", NULL};

bool always_moves_pixels(const struct step *step) {
    return true;
}
