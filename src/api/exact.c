#include "api/exact.h"

#include <string.h>

#include "api/owner.h"
#include "formats/npy/header.h"

/* The row of an array whose bytes are not in an image's order. */
static void gather_row(const struct npy_array *array, cuimg_shape shape, int64_t y, uint8_t *to) {
    const int size = array->item_size;
    for (int64_t x = 0; x < shape.width; x++) {
        for (int c = 0; c < shape.channels; c++) {
            const int64_t index = array->fortran_order ? (c * shape.width + x) * shape.height + y
                                                       : (y * shape.width + x) * shape.channels + c;
            const uint8_t *item = array->data.data + index * size;
            for (int i = 0; i < size; i++)
                *to++ = item[array->big_endian ? size - 1 - i : i];
        }
    }
}

bool load_exact_array(struct input *input, cuimg_image *image, cuimg_error *error) {
    struct npy_array array;
    if (!input_load(input, error) || !read_npy_header(&array, input->loaded, error))
        return false;
    const cuimg_shape shape = {.width = array.sides[1],
                               .height = array.sides[0],
                               .channels = array.rank == 3 ? (int)array.sides[2] : 1,
                               .sample = array.item_size == sizeof(double) ? CUIMG_F64 : CUIMG_F32};
    const size_t row_size = cuimg_row_size(shape);
    if (array.data.size / row_size < (size_t)shape.height)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file shrank while it was read");
    /* The engine has no float64, so it holds the rows as plain bytes. */
    const struct shape bytes = {(int64_t)row_size, shape.height, make_layout(1, SAMPLE_U8)};
    if (!create_owned_image(bytes, image, error))
        return false;
    image->shape = shape;
    if (array.fortran_order || array.big_endian)
        for (int64_t y = 0; y < shape.height; y++)
            gather_row(&array, shape, y, view_row(&image->owner->image.view, y));
    else
        memcpy(image->pixels, array.data.data, row_size * (size_t)shape.height);
    return true;
}
