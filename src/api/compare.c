#include <inttypes.h>
#include <math.h>

#include "api/owner.h"
#include "api/pixels.h"
#include "measure/comparison.h"

/* Also gives the image its pitch. The engine has no float64, so such rows are checked as floats. */
static bool import_comparand(const cuimg_image *from, cuimg_image *to, struct shape *shape,
                             cuimg_error *error) {
    *to = *from;
    const bool wide = from->shape.sample == CUIMG_F64;
    cuimg_shape narrow = from->shape;
    narrow.sample = wide ? CUIMG_F32 : narrow.sample;
    if (!import_shape(narrow, shape, error))
        return false;
    struct shape stored = *shape;
    stored.width *= wide ? 2 : 1;
    struct view view;
    if (!import_view(stored, from->pixels, from->pitch, &view, error))
        return false;
    to->pitch = (size_t)view.pitch;
    return !wide || ((uintptr_t)to->pixels | to->pitch) % sizeof(double) == 0 ||
           fail(error, CUIMG_ERROR_USAGE,
                "the address and the pitch of float64 samples must be multiples of 8");
}

static bool import_pair(cuimg_image pair[2], const cuimg_image *a, const cuimg_image *b,
                        cuimg_error *error) {
    struct shape a_shape, b_shape;
    return import_comparand(a, &pair[0], &a_shape, error) &&
           import_comparand(b, &pair[1], &b_shape, error) &&
           (same_shape(a_shape, b_shape) ||
            fail(error, CUIMG_ERROR_UNSUPPORTED, "%s against %s",
                 cuimg_describe_shape(a->shape).whole, cuimg_describe_shape(b->shape).whole));
}

static bool is_amount(double number) {
    return number >= 0 && isfinite(number);
}

static bool check_options(const cuimg_compare_options *options, cuimg_shape shape,
                          cuimg_error *error) {
    if (!is_amount(options->atol) || !is_amount(options->rtol) || !is_amount(options->range) ||
        options->ignore_border < 0)
        return fail(error, CUIMG_ERROR_USAGE,
                    "the tolerances, the range and the border must be finite and not negative");
    return options->ignore_border <= (min64(shape.width, shape.height) - 1) / 2 ||
           fail(error, CUIMG_ERROR_UNSUPPORTED, "a border of %" PRId64 " leaves nothing of %s",
                options->ignore_border, cuimg_describe_shape(shape).whole);
}

bool cuimg_compare_with(cuimg_context *context, const cuimg_image *a, const cuimg_image *b,
                        const cuimg_compare_options *options, cuimg_difference *difference,
                        cuimg_image *heat_map, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    cuimg_compare_options settled = *OR_ZEROS(cuimg_compare_options, options);
    cuimg_image pair[2];
    if (!import_pair(pair, a, b, error) || !check_options(&settled, a->shape, error))
        return false;
    if (settled.range == 0 && b->shape.sample < CUIMG_F32)
        settled.range = cuimg_white(b->shape);
    const struct shape map_shape = {a->shape.width, a->shape.height, make_layout(3, SAMPLE_U8)};
    cuimg_image map = {0};
    if ((heat_map && !create_owned_image(map_shape, &map, error)) ||
        !compare_images(&pair[0], &pair[1], &settled, difference, heat_map ? &map : NULL,
                        context_pool(context), error)) {
        cuimg_image_free(&map);
        return false;
    }
    if (heat_map)
        *heat_map = map;
    return true;
}

bool cuimg_compare(cuimg_context *context, const cuimg_image *a, const cuimg_image *b,
                   cuimg_difference *difference, cuimg_image *heat_map, cuimg_error *error) {
    return cuimg_compare_with(context, a, b, NULL, difference, heat_map, error);
}
