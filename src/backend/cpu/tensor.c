#include "backend/cpu/tensor.h"

#include "core/vectorise.h"

enum { BYTE_VALUES = 256, PIXELS_A_SHARE = 1 << 16 };

/* One channel of an 8-bit image, which has so few values that each is converted once. */
SPECIALISED void pack_by_table(struct packing packing, struct dense_image image, int channel,
                               int bytes, uint8_t *elements) {
    uint32_t table[BYTE_VALUES];
    for (int value = 0; value < BYTE_VALUES; value++)
        table[value] = convert_sample(&packing.conversion, image.layout, &(uint8_t){(uint8_t)value},
                                      0, channel);
    const int channels = image.layout.channels;
    const int64_t step = packed_index(&packing, 1, 0, channels);
    elements += packed_index(&packing, 0, channel, channels) * bytes;
#pragma GCC unroll 4
    for (int64_t pixel = 0; pixel < packing.pixels; pixel++)
        store_element(elements, pixel * step, bytes,
                      table[image.samples[pixel * channels + channel]]);
}

static void pack_channel(struct packing packing, struct dense_image image, int channel,
                         uint8_t *elements) {
    const int channels = image.layout.channels, bytes = element_bytes(packing.conversion.element);
    if (image.layout.type != SAMPLE_U8)
        for (int64_t pixel = 0; pixel < packing.pixels; pixel++)
            store_element(elements, packed_index(&packing, pixel, channel, channels), bytes,
                          convert_sample(&packing.conversion, image.layout, image.samples,
                                         pixel * channels + channel, channel));
    else if (bytes == 1)
        pack_by_table(packing, image, channel, 1, elements);
    else if (bytes == 2)
        pack_by_table(packing, image, channel, 2, elements);
    else
        pack_by_table(packing, image, channel, 4, elements);
}

static void pack_image(void *context, int64_t index, int slot) {
    const struct packing *packing = context;
    const struct dense_image image = packing->images[index];
    const int64_t size = packed_image_bytes(packing, image.layout.channels);
    uint8_t *elements = packing->tensor + index * size;
    if (!packing->conversion.normalises && !packing->channels_first)
        memcpy(elements, image.samples, (size_t)size);
    else
        for (int channel = 0; channel < image.layout.channels; channel++)
            pack_channel(*packing, image, channel, elements);
}

void cpu_pack(const struct packing *packing, struct pool *pool) {
    pool_for(pool, packing->count, pack_image, (void *)packing);
}

struct gathering {
    struct strided_image image;
    uint8_t *dense;
    int64_t rows_a_share;
};

SPECIALISED void gather_row(struct gathering job, int64_t y, enum sample_type type) {
    for (int64_t x = 0; x < job.image.shape.width; x++)
        gather_pixel(&job.image, x, y, type, job.dense);
}

static void gather_rows(void *context, int64_t share, int slot) {
    const struct gathering *job = context;
    const struct shape shape = job->image.shape;
    const int64_t first = share * job->rows_a_share;
    for (int64_t y = first; y < min64(first + job->rows_a_share, shape.height); y++) {
        if (shape.layout.type == SAMPLE_U8)
            gather_row(*job, y, SAMPLE_U8);
        else
            gather_row(*job, y, shape.layout.type);
    }
}

void cpu_make_dense(const struct strided_image *image, uint8_t *dense, struct pool *pool) {
    struct gathering job = {*image, dense, ceil_div(PIXELS_A_SHARE, image->shape.width)};
    pool_for(pool, ceil_div(image->shape.height, job.rows_a_share), gather_rows, &job);
}
