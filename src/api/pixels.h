/* Checks the shapes and pixels that callers describe, and turns them into the engine's. */
#pragma once

#include "core/image.h"
#include "cuimg/images.h"

bool import_shape(cuimg_shape from, struct shape *shape, cuimg_error *error);
cuimg_shape export_shape(struct shape shape);

/* Never reads the pixels, which may be on a device. */
bool import_view(struct shape shape, const void *pixels, size_t pitch, struct view *view,
                 cuimg_error *error);
bool import_image(const cuimg_image *from, struct image *image, cuimg_error *error);

/* Refuses a result that shares a byte with its input. */
bool check_apart(const struct image *input, const struct image *result, cuimg_error *error);

/* Refuses two shapes that differ, naming both. */
bool check_same_shape(struct shape a, struct shape b, cuimg_status status, cuimg_error *error);

/* The value of a white sample. */
uint32_t white_of(cuimg_shape shape);

/* Such as "RGB 16-bit maxval 4095"; describe_shape() puts "640x480" before that. */
struct shape_words {
    char text[96];
};

struct shape_words describe_layout(cuimg_shape shape);
struct shape_words describe_shape(cuimg_shape shape);
