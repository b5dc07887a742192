#include <inttypes.h>

#include "formats/matrix/file.h"
#include "steps/surround.h"
#include "steps/syntax.h"

enum { ARG_FILE, ARG_SIZE = FIRST_OWN_ARG };

struct warp {
    struct homography forward;
    struct rectangle canvas; /* empty for the picture's own size */
};

static bool take_matrix(const struct matrix *matrix, const char *path, struct homography *forward,
                        cuimg_error *error) {
    if (matrix->columns != 3 || matrix->rows < 2 || matrix->rows > 3)
        return fail(error, CUIMG_ERROR_USAGE,
                    "%.200s has %" PRId64 " rows of %" PRId64 ", not 2 or 3 rows of 3 numbers",
                    path, matrix->rows, matrix->columns);
    const double *values = matrix->values;
    /* An affine matrix is known by a last row of 0 0 1, whatever scale it came in. */
    const bool scaled = matrix->rows == 3 && values[6] == 0 && values[7] == 0 && values[8] != 0;
    *forward = (struct homography){.m[2][2] = 1};
    for (int i = 0; i < matrix->rows * 3; i++)
        forward->m[i / 3][i % 3] = scaled ? values[i] / values[8] : values[i];
    struct homography inverse;
    return invert_homography(forward, &inverse) ||
           fail(error, CUIMG_ERROR_USAGE,
                "%.200s has no inverse: it would flatten the picture to a line", path);
}

static bool prepare_warp(struct step *step, cuimg_error *error) {
    struct warp *warp = step->prepared = allocate_zeroed(1, sizeof *warp, error);
    if (!warp || !check_surround(step, error))
        return false;
    const char *path = step->args[ARG_FILE].text, *size = step->args[ARG_SIZE].text;
    if (size && !parse_size(size, &warp->canvas))
        return fail(error, CUIMG_ERROR_USAGE,
                    "size must be WxH in whole pixels, such as 640x480, not '%.200s'", size);
    struct matrix *matrix = matrix_load(path, error);
    const bool ok = matrix && take_matrix(matrix, path, &warp->forward, error);
    free(matrix);
    return ok;
}

static bool plan_step(const struct step *step, struct plan *plan, cuimg_error *error) {
    const struct warp *warp = step->prepared;
    const bool sized = warp->canvas.width > 0;
    return plan_warping_step(step, plan, &warp->forward,
                             sized ? warp->canvas.width : plan->out.width,
                             sized ? warp->canvas.height : plan->out.height, error);
}

const struct step_kind warp_step = {
    .name = "warp",
    .summary = "apply an affine or perspective map",
    .definition =
        "The 2x3 or 3x3 matrix takes the input's (x, y, 1) to the output's, where pixel centres "
        "are whole numbers, as in OpenCV's warpAffine and warpPerspective. Each output pixel is "
        "interpolated at the place that it comes from, within 1, with colour weighted by alpha. "
        "bicubic is Keys's with a = -0.75, and nearest rounds halves up. Around the picture lies "
        "what pad would put there. Nothing is smoothed, so use resize to shrink a picture much.",
    .params = {[ARG_FILE] = {.placeholder = "FILE",
                             .type = PARAM_FILE,
                             .required = true,
                             .help = "the matrix, as text or .npy"},
               SURROUND_PARAMS,
               WARP_FILTER_PARAM,
               [ARG_SIZE] = {.key = "size",
                             .placeholder = "WxH",
                             .type = PARAM_TEXT,
                             .help = "the size of the result, if not the input's"}},
    .takes_float = true,
    .takes_labels = true,
    .examples = {"warp=matrices/keystone.txt",
                 "warp=matrices/shear.txt:filter=bicubic:border=replicate"},
    .prepare = prepare_warp,
    .plan = plan_step,
    .keeps_bilevel = warps_black_and_white,
};
