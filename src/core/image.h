/* Whole images in host memory. */
#pragma once

#include "core/error.h"
#include "cuimg/images.h"
#include "kernels/common/view.h"

/* The longest side that PNG can describe. */
#define MAX_SIDE INT64_C(0x7fffffff)
#define DEFAULT_MAX_PIXELS (UINT64_C(1) << 32)

struct image {
    struct shape shape;
    struct view view;
};

/* Refuses an empty image, a side over MAX_SIDE, and more than `max_pixels`. After this check no
 * product of a shape's sizes overflows. */
bool check_dimensions(int64_t width, int64_t height, uint64_t max_pixels, cuimg_error *error);

/* All rows of an image of `shape` that lies at `data`. */
struct view whole_view(struct shape shape, void *data, int64_t pitch);

/* The rows follow each other without padding, and are not cleared. */
bool image_create(struct image *image, struct shape shape, cuimg_error *error);
void image_free(struct image *image);

/* Copies the rows of `to` from a view that has them. */
void copy_rows(const struct view *to, const struct view *from, int64_t row_size);

/* "gray", "gray+alpha", "RGB" or "RGBA". */
const char *channels_name(int channels);
/* "8-bit", "16-bit" or "float". */
const char *sample_type_name(enum sample_type type);

cuimg_shape export_shape(struct shape shape);
/* As cuimg_describe_shape(). */
cuimg_shape_words describe_shape(cuimg_shape shape);
