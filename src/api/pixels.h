/* Checks the shapes and pixels that callers describe, and turns them into the engine's. */
#pragma once

#include "core/image.h"
#include "cuimg/images.h"

bool import_shape(cuimg_shape from, struct shape *shape, cuimg_error *error);

/* Never reads the pixels, which may be on a device. */
bool import_view(struct shape shape, const void *pixels, size_t pitch, struct view *view,
                 cuimg_error *error);
bool import_image(const cuimg_image *from, struct image *image, cuimg_error *error);

/* Refuses a result that shares a byte with its input. */
bool check_apart(const struct image *input, const struct image *result, cuimg_error *error);

/* Refuses two shapes that differ, naming both. */
bool check_same_shape(struct shape a, struct shape b, cuimg_status status, cuimg_error *error);
