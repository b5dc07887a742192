/* Filters pixels in the program's own device memory, on its own stream:  device STEPS INPUT OUTPUT
 */
#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>
#include <cuimg.h>

static cuimg_error error;

static void check(bool ok) {
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void check_cuda(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

/* Everything here is yours: the library only adds its kernels to the stream. */
static void run(const cuimg_device_plan *plan, const cuimg_image *image,
                const cuimg_image *result) {
    const size_t in_row = cuimg_row_size(image->shape), in_rows = (size_t)image->shape.height;
    const size_t out_row = cuimg_row_size(result->shape), out_rows = (size_t)result->shape.height;
    cudaStream_t stream;
    void *in, *out, *workspace;
    size_t in_pitch, out_pitch;
    check_cuda(cudaStreamCreate(&stream));
    check_cuda(cudaMallocPitch(&in, &in_pitch, in_row, in_rows));
    check_cuda(cudaMallocPitch(&out, &out_pitch, out_row, out_rows));
    check_cuda(cudaMalloc(&workspace, cuimg_device_plan_workspace_size(plan)));

    check_cuda(cudaMemcpy2DAsync(in, in_pitch, image->pixels, image->pitch, in_row, in_rows,
                                 cudaMemcpyHostToDevice, stream));
    check(cuimg_device_plan_run(plan, in, in_pitch, out, out_pitch, workspace, stream, &error));
    check_cuda(cudaMemcpy2DAsync(result->pixels, result->pitch, out, out_pitch, out_row, out_rows,
                                 cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));

    check_cuda(cudaFree(workspace));
    check_cuda(cudaFree(out));
    check_cuda(cudaFree(in));
    check_cuda(cudaStreamDestroy(stream));
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s STEPS INPUT OUTPUT\n", argv[0]);
        return 2;
    }
    cuimg_image image;
    cuimg_filter *filter = cuimg_filter_parse(argv[1], &error);
    check(filter && cuimg_load(NULL, argv[2], NULL, &image, &error));
    cuimg_device_plan *plan = cuimg_device_plan_create(filter, image.shape, 0, &error);
    check(plan);

    cuimg_image result = {.shape = cuimg_device_plan_shape(plan)};
    result.pitch = cuimg_row_size(result.shape);
    check_cuda(cudaMallocHost(&result.pixels, result.pitch * (size_t)result.shape.height));
    run(plan, &image, &result);
    check(cuimg_save(NULL, &result, argv[3], NULL, &error));

    check_cuda(cudaFreeHost(result.pixels));
    cuimg_device_plan_free(plan);
    cuimg_image_free(&image);
    cuimg_filter_free(filter);
    return 0;
}
