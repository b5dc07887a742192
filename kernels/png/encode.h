/* Encodes a batch of images, of any sizes and 8- or 16-bit layouts, into their IDAT chunks. */
#pragma once

#include "kernels/common/launch.h"

struct png_encode_image {
    struct view pixels; /* all rows, in device memory */
    struct layout layout;
    uint8_t *scratch; /* png_encode_scratch_size() bytes of device memory, aligned to 256 */
};

struct png_encode_batch {
    void *stream;
    int count;
    const struct png_encode_image *images;        /* in host memory */
    const struct png_encode_image *device_images; /* a copy on the device */
    /* Receives each image's finished chunks, one image straight after another. */
    uint8_t *output;       /* room for the sum of png_encode_output_bound() */
    uint64_t *output_ends; /* receives where each image's bytes end in `output` */
};

C_LINKAGE size_t png_encode_scratch_size(struct shape shape);
C_LINKAGE size_t png_encode_output_bound(struct shape shape);

/* Only queues work on the stream. No memory needs to be cleared beforehand. */
C_LINKAGE struct launch_status launch_png_encode(const struct png_encode_batch *batch);
