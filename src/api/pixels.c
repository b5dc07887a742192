#include "api/pixels.h"

#include <inttypes.h>

_Static_assert((int)CUIMG_U8 == SAMPLE_U8 && (int)CUIMG_U16 == SAMPLE_U16 &&
                   (int)CUIMG_F32 == SAMPLE_F32 && (int)CUIMG_MAX_CHANNELS == MAX_CHANNELS,
               "the public constants are the engine's");

size_t cuimg_row_size(cuimg_shape shape) {
    if ((unsigned)shape.sample > CUIMG_F64)
        return 0;
    return (size_t)shape.width * (size_t)shape.channels << shape.sample;
}

static bool import_layout(cuimg_shape from, struct layout *layout, cuimg_error *error) {
    if (from.channels < 1 || from.channels > MAX_CHANNELS)
        return fail(error, CUIMG_ERROR_USAGE, "an image has 1 to %d channels, not %d", MAX_CHANNELS,
                    from.channels);
    if (from.sample == CUIMG_F64)
        return fail(error, CUIMG_ERROR_USAGE, "float64 is a cuimg_sample only for comparing");
    if ((unsigned)from.sample > CUIMG_F32)
        return fail(error, CUIMG_ERROR_USAGE, "%d is no cuimg_sample", (int)from.sample);
    *layout = make_layout(from.channels, (enum sample_type)from.sample);
    if (from.maxval == 0 || from.maxval == layout->white)
        return true;
    if (from.maxval > layout->white || has_alpha(from.channels))
        return fail(error, CUIMG_ERROR_USAGE, "%s %s cannot have a maxval of %" PRIu32,
                    sample_type_name(layout->type), channels_name(from.channels), from.maxval);
    layout->white = from.maxval;
    return true;
}

bool import_shape(cuimg_shape from, struct shape *shape, cuimg_error *error) {
    *shape = (struct shape){.width = from.width, .height = from.height};
    if (check_dimensions(from.width, from.height, UINT64_MAX, error))
        return import_layout(from, &shape->layout, error);
    if (error->status == CUIMG_ERROR_CORRUPT)
        error->status = CUIMG_ERROR_USAGE; /* no file is to blame */
    return false;
}

bool import_view(struct shape shape, const void *pixels, size_t pitch, struct view *view,
                 cuimg_error *error) {
    const size_t row_size = (size_t)row_bytes(shape);
    const size_t alignment = (size_t)sample_bytes(shape.layout.type);
    if (!pixels)
        return fail(error, CUIMG_ERROR_USAGE, "the pointer to the pixels is NULL");
    if (pitch == 0)
        pitch = row_size;
    if (pitch < row_size || pitch > (size_t)(INT64_MAX / shape.height))
        return fail(error, CUIMG_ERROR_USAGE, "rows of %zu bytes cannot have a pitch of %td bytes",
                    row_size, (ptrdiff_t)pitch);
    if (((uintptr_t)pixels | pitch) % alignment != 0)
        return fail(error, CUIMG_ERROR_USAGE,
                    "the address and the pitch of %s samples must be multiples of %zu",
                    sample_type_name(shape.layout.type), alignment);
    *view = whole_view(shape, (void *)pixels, (int64_t)pitch);
    return true;
}

bool import_image(const cuimg_image *from, struct image *image, cuimg_error *error) {
    return import_shape(from->shape, &image->shape, error) &&
           import_view(image->shape, from->pixels, from->pitch, &image->view, error);
}

/* For images of which `first` does not start after `second`. */
static bool overlap(const struct image *first, const struct image *second) {
    const int64_t distance = (int64_t)((uintptr_t)second->view.data - (uintptr_t)first->view.data);
    const int64_t pitch = first->view.pitch;
    if (distance >= (first->shape.height - 1) * pitch + row_bytes(first->shape))
        return false;
    /* Two parts of one picture may lie side by side. */
    const int64_t column = distance % pitch;
    return second->view.pitch != pitch || column < row_bytes(first->shape) ||
           column + row_bytes(second->shape) > pitch;
}

bool check_apart(const struct image *input, const struct image *result, cuimg_error *error) {
    const bool input_first = (uintptr_t)input->view.data <= (uintptr_t)result->view.data;
    if (input_first ? overlap(input, result) : overlap(result, input))
        return fail(error, CUIMG_ERROR_USAGE, "the result overlaps the input");
    return true;
}

uint32_t cuimg_white(cuimg_shape shape) {
    if (shape.sample >= CUIMG_F32)
        return 1;
    return shape.maxval ? shape.maxval : full_white((enum sample_type)shape.sample);
}

cuimg_shape_words cuimg_describe_shape(cuimg_shape shape) {
    return describe_shape(shape);
}

bool check_same_shape(struct shape a, struct shape b, cuimg_status status, cuimg_error *error) {
    return same_shape(a, b) ||
           fail(error, status, "%s against %s", cuimg_describe_shape(export_shape(a)).whole,
                cuimg_describe_shape(export_shape(b)).whole);
}
