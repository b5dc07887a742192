/* Between images and tensors. */
#pragma once

#include "kernels/common/launch.h"
#include "kernels/ops/tensor/element.h"

/* Without padding between its rows. */
struct dense_image {
    const uint8_t *samples;
    struct layout layout;
};

/* Images of one size and number of channels, which become one dense tensor. */
struct packing {
    struct conversion conversion;
    bool channels_first;
    int64_t pixels; /* of each image */
    int64_t count;
    const struct dense_image *images; /* an array in host memory */
    uint8_t *tensor;
};

SHARED_FN int64_t packed_image_bytes(const struct packing *packing, int channels) {
    return packing->pixels * channels * element_bytes(packing->conversion.element);
}

/* Where a sample goes, within its image's part of the tensor. */
SHARED_FN int64_t packed_index(const struct packing *packing, int64_t pixel, int channel,
                               int channels) {
    return packing->channels_first ? channel * packing->pixels + pixel : pixel * channels + channel;
}

struct strided_image {
    struct shape shape;
    const uint8_t *data;
    int64_t row_stride, pixel_stride, channel_stride; /* in bytes, of either sign */
};

/* Copies a pixel to its place in a dense image. */
SHARED_FN void gather_pixel(const struct strided_image *image, int64_t x, int64_t y,
                            enum sample_type type, uint8_t *dense) {
    const int channels = image->shape.layout.channels;
    const uint8_t *sample = image->data + y * image->row_stride + x * image->pixel_stride;
    for (int c = 0; c < channels; c++, sample += image->channel_stride)
        store_element(dense, (y * image->shape.width + x) * channels + c, sample_bytes(type),
                      type == SAMPLE_F32 ? *(const uint32_t *)sample
                                         : load_sample(sample, 0, type));
}

C_LINKAGE struct launch_status launch_pack(const struct packing *packing, void *stream);
C_LINKAGE struct launch_status launch_make_dense(const struct strided_image *image, uint8_t *dense,
                                                 void *stream);
