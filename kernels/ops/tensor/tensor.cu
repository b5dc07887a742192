#include "kernels/ops/tensor/tensor.h"

#include "kernels/common/launch.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int PIXELS_A_THREAD = 4;

// They travel with the launch, whose parameters have 4 KB.
struct SomeImages {
    static constexpr int MOST = 128;
    dense_image list[MOST];
};

template <typename Visit>
DEVICE_FN void for_my_pixels(int64_t pixels, Visit visit) {
    for (int64_t pixel = int64_t{blockIdx.x} * THREADS + threadIdx.x; pixel < pixels;
         pixel += int64_t{gridDim.x} * THREADS)
        visit(pixel);
}

Geometry over_pixels(int64_t pixels, int64_t images) {
    const int64_t blocks = min64(ceil_div(pixels, int64_t{THREADS} * PIXELS_A_THREAD), INT32_MAX);
    return {{static_cast<unsigned>(blocks), static_cast<unsigned>(images)}, THREADS, 0};
}

__global__ void pack_kernel(packing job, SomeImages images, int64_t first) {
    const dense_image image = images.list[blockIdx.y];
    const int channels = image.layout.channels;
    uint8_t *elements = job.tensor + (first + blockIdx.y) * packed_image_bytes(&job, channels);
    for_my_pixels(job.pixels, [&](int64_t pixel) {
#pragma unroll
        for (int c = 0; c < MAX_CHANNELS; c++)
            if (c < channels)
                store_element(elements, packed_index(&job, pixel, c, channels),
                              element_bytes(job.conversion.element),
                              convert_sample(&job.conversion, image.layout, image.samples,
                                             pixel * channels + c, c));
    });
}

__global__ void make_dense_kernel(strided_image image, uint8_t *dense) {
    const int64_t width = image.shape.width;
    for_my_pixels(width * image.shape.height, [&](int64_t pixel) {
        gather_pixel(&image, pixel % width, pixel / width, image.shape.layout.type, dense);
    });
}

} // namespace

launch_status launch_pack(const packing *packing, void *stream) {
    launch_status status = {cudaSuccess, "pack"};
    for (int64_t first = 0; !status.error && first < packing->count; first += SomeImages::MOST) {
        const int64_t count = min64(packing->count - first, SomeImages::MOST);
        SomeImages images = {};
        memcpy(images.list, packing->images + first, count * sizeof(dense_image));
        status = launch_kernel("pack", pack_kernel, over_pixels(packing->pixels, count), stream,
                               *packing, images, first);
    }
    return status;
}

launch_status launch_make_dense(const strided_image *image, uint8_t *dense, void *stream) {
    return launch_kernel("make dense", make_dense_kernel,
                         over_pixels(image->shape.width * image->shape.height, 1), stream, *image,
                         dense);
}
