/* Images in host memory. Part of cuimg.h. */
#ifndef CUIMG_IMAGES_H
#define CUIMG_IMAGES_H

#include "errors.h"

CUIMG_BEGIN

typedef enum cuimg_sample {
    CUIMG_U8,  /* white is 255 */
    CUIMG_U16, /* white is 65535; in the machine's byte order */
    CUIMG_F32, /* white is 1; any finite value is allowed */
    CUIMG_F64  /* only for comparing */
} cuimg_sample;

enum { CUIMG_MAX_CHANNELS = 4 };

typedef struct cuimg_shape {
    int64_t width, height;
    int channels; /* interleaved: 1 gray, 2 gray and alpha, 3 RGB, 4 RGBA; not premultiplied */
    cuimg_sample sample;
    /* 0, or a white below the full range that no sample exceeds, such as a 12-bit PGM's 4095.
     * Only for integer samples without alpha. */
    uint32_t maxval;
} cuimg_shape;

/* The bytes of one row's pixels. */
CUIMG_API size_t cuimg_row_size(cuimg_shape shape);

/* The value of a white sample. */
CUIMG_API uint32_t cuimg_white(cuimg_shape shape);

typedef struct cuimg_shape_words {
    char layout[48]; /* such as "RGB 16-bit maxval 4095" */
    char whole[96];  /* the same after the size, such as "640x480 " */
} cuimg_shape_words;

CUIMG_API cuimg_shape_words cuimg_describe_shape(cuimg_shape shape);

/* To use pixels of your own, fill in the first three members and leave `owner` NULL. Rows need
 * only a sample's alignment, and the bytes between them are neither read nor written. */
typedef struct cuimg_image {
    cuimg_shape shape;
    void *pixels;
    size_t pitch; /* bytes from one row to the next; 0 stands for cuimg_row_size() */
    /* Holds the pixels of an image that the library made, and the metadata of its file (colour
     * profile, resolution, EXIF), which follows it through filters and is saved with it. */
    struct cuimg_owner *owner;
} cuimg_image;

/* Frees what the library allocated, never your own pixels, and sets the image to zeros. */
CUIMG_API void cuimg_image_free(cuimg_image *image);

CUIMG_END

#endif
