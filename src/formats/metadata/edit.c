#include "formats/metadata/edit.h"

#include <math.h>

/* In pixels: what composing a few transforms can be off by. */
static const double SLACK = 1e-3;

static bool keeps_axes(const struct transform *transform) {
    const double(*m)[3] = transform->m;
    return transform->is_affine &&
           ((m[0][1] == 0 && m[1][0] == 0) || (m[0][0] == 0 && m[1][1] == 0));
}

struct revision revision_of(const struct edit *edit, int64_t width, int64_t height) {
    const double(*m)[3] = edit->transform.m;
    const bool same_frame = keeps_axes(&edit->transform) && fabs(m[0][2]) + fabs(m[1][2]) < SLACK &&
                            fabs(m[0][0] * (double)width - (double)edit->width) < SLACK &&
                            fabs(m[1][1] * (double)height - (double)edit->height) < SLACK;
    return (struct revision){.edit = edit,
                             .same_frame = same_frame,
                             .same_grid =
                                 same_frame && width == edit->width && height == edit->height};
}

/* Where only x is given, it holds for both. */
static void follow_densities(double *to, const double *from, const struct edit *edit) {
    const double x = from[0], y = from[1] != 0 ? from[1] : x;
    to[0] = (edit->transposed ? y : x) * edit->scale_x;
    to[1] = (edit->transposed ? x : y) * edit->scale_y;
}

struct grid grid_follow(struct grid old, const struct edit *edit) {
    struct grid grid = {{
        [GRID_ORIENTATION] = edit->oriented ? UPRIGHT : old.numbers[GRID_ORIENTATION],
        [GRID_WIDTH] = (double)edit->width,
        [GRID_HEIGHT] = (double)edit->height,
    }};
    follow_densities(grid.numbers + GRID_X_RESOLUTION, old.numbers + GRID_X_RESOLUTION, edit);
    if (keeps_axes(&edit->transform))
        follow_densities(grid.numbers + GRID_X_FOCAL_PLANE, old.numbers + GRID_X_FOCAL_PLANE, edit);
    return grid;
}

bool grid_tag_stands(double old, double fresh, const struct revision *revision) {
    return old == fresh && (old != 0 || revision->same_grid);
}

uint32_t grid_denominator(double number) {
    enum { THOUSANDTHS = 1000 };
    return number == floor(number) || number * THOUSANDTHS > UINT32_MAX ? 1 : THOUSANDTHS;
}

bool area_follow(double *numbers, int count, const struct edit *edit) {
    if (!keeps_axes(&edit->transform))
        return false;
    const double x = numbers[0] + 0.5, y = numbers[1] + 0.5;
    const double width = count > 2 ? numbers[2] : 0, height = count > 3 ? numbers[3] : width;
    const double sides[] = {(double)edit->width, (double)edit->height};
    double extents[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *m = edit->transform.m[axis];
        const double centre = m[0] * x + m[1] * y + m[2];
        const double extent = fabs(m[0]) * width + fabs(m[1]) * height;
        /* An even extent is half a pixel off its centre. */
        const double reach = fmax(0, extent - fabs(m[0] + m[1]) - SLACK) / 2;
        if (centre - reach < 0 || centre + reach >= sides[axis])
            return false;
        numbers[axis] = floor(centre);
        extents[axis] = round(extent);
    }
    for (int i = 2; i < count; i++)
        numbers[i] = extents[i - 2];
    /* A circle must stay one. */
    return count != 3 || fabs(extents[0] - extents[1]) <= 1;
}

void warn_of_lost_regions(const struct revision *revision) {
    warning_add(revision->warnings, "regions left out",
                "marked regions, paths or panorama sizes no longer fit, and are left out");
}
