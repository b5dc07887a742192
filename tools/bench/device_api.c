/* device_api_bench: what cuimg_device_plan_run costs its caller, and how fast it then runs. The
 * large image's rate is to be held against kernel_bench's. */
#include <string.h>

#include "core/memory.h"
#include "core/timing.h"
#include "cuimg/device.h"
#include "tools/bench/checked.h"

static const char *const CHAINS[] = {"gray", "smooth", "gray,smooth", "gray,smooth,resize=50%"};

/* Few enough calls that the stream's queue never fills and makes one wait. */
static const struct scene {
    int64_t side;
    int calls;
} SCENES[] = {{64, 200}, {16384, 20}};

static size_t image_size(cuimg_shape shape) {
    return cuimg_row_size(shape) * (size_t)shape.height;
}

static void *device_memory(size_t size) {
    void *memory;
    check_cuda(cudaMalloc(&memory, size));
    return memory;
}

static void check_result(const cuimg_filter *filter, const cuimg_image *image,
                         const void *on_device) {
    cuimg_context *context = cuimg_context_create(NULL, &error);
    cuimg_image expected;
    check(context && cuimg_filter_run(context, filter, image, &expected, &error));
    const size_t size = image_size(expected.shape);
    void *result = allocate(size, 1, &error);
    check(result);
    check_cuda(cudaMemcpy(result, on_device, size, cudaMemcpyDeviceToHost));
    require(memcmp(result, expected.pixels, size) == 0, "the GPU's result differs from the CPU's");
    free(result);
    cuimg_image_free(&expected);
    cuimg_context_free(context);
}

static void report(const char *steps, const cuimg_image *image, const void *input, int calls,
                   cudaStream_t stream) {
    cuimg_filter *filter = cuimg_filter_parse(steps, &error);
    check(filter);
    cuimg_device_plan *plan = cuimg_device_plan_create(filter, image->shape, 0, &error);
    check(plan);
    void *result = device_memory(image_size(cuimg_device_plan_shape(plan)));
    void *workspace = device_memory(cuimg_device_plan_workspace_size(plan));
    check(cuimg_device_plan_run(plan, input, 0, result, 0, workspace, stream, &error));
    check_result(filter, image, result);

    const double start = clock_seconds();
    for (int i = 0; i < calls; i++)
        check(cuimg_device_plan_run(plan, input, 0, result, 0, workspace, stream, &error));
    const double queued = (clock_seconds() - start) / calls;
    check_cuda(cudaStreamSynchronize(stream));
    const double finished = (clock_seconds() - start) / calls;
    printf("%-24s %6d %9.1f %11.1f %8.1f\n", steps, (int)image->shape.width, queued * 1e6,
           finished * 1e6, (double)(image->shape.width * image->shape.height) * 1e-9 / finished);

    check_cuda(cudaFree(workspace));
    check_cuda(cudaFree(result));
    cuimg_device_plan_free(plan);
    cuimg_filter_free(filter);
}

int main(void) {
    cudaStream_t stream;
    check_cuda(cudaStreamCreate(&stream));
    printf("%-24s %6s %9s %11s %8s\n", "steps on rgb8", "side", "us a call", "us a result",
           "Gpx/s");
    for (const struct scene *scene = SCENES; scene < SCENES + COUNT_OF(SCENES); scene++) {
        cuimg_image image = {.shape = {scene->side, scene->side, 3, CUIMG_U8, 0}};
        const size_t size = image_size(image.shape);
        uint64_t *words = image.pixels = allocate(size, 1, &error);
        check(words);
        for (uint64_t i = 0, state = 0; i < size / sizeof *words; i++)
            words[i] = state = state * 6364136223846793005U + 1442695040888963407U;
        void *input = device_memory(size);
        check_cuda(cudaMemcpy(input, words, size, cudaMemcpyHostToDevice));
        for (size_t i = 0; i < COUNT_OF(CHAINS); i++)
            report(CHAINS[i], &image, input, scene->calls, stream);
        check_cuda(cudaFree(input));
        free(words);
    }
    return 0;
}
