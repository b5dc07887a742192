/* Times the GPU's PNG decoder in batches, and checks its pixels against the CPU's. Rates count the
 * bytes of the pixels.
 *
 *     png_decode_bench PNG...
 */
#include <string.h>

#include "backend/cuda/arena.h"
#include "core/input.h"
#include "formats/png/png.h"
#include "kernels/png/decode.h"
#include "tools/bench/checked.h"

enum { REPEATS = 3 };

static const int BATCH_SIZES[] = {50, 250, 2000};
static const struct gpu_options DEVICE = {0};

struct picture {
    struct buffer stream;
    struct image image;
};

static void load(const char *path, struct picture *picture) {
    struct buffer file = {0};
    struct decoder decoder;
    check(read_file(path, &file, &error) &&
          decoder_open(&decoder, &(struct input){buffer_bytes(&file), file.size, .descriptor = -1},
                       &(struct read_options){.max_pixels = DEFAULT_MAX_PIXELS}, NULL, &error));
    const size_t size = png_plain_stream_size(&decoder);
    require(size > 0 && png_decode_takes(decoder.rows->shape, size), "a file is not for the GPU");
    check(buffer_reserve(&picture->stream, size, &error) &&
          png_copy_plain_stream(&decoder, picture->stream.data, &error) &&
          rows_load(decoder.rows, &picture->image, &error));
    picture->stream.size = size;
    decoder_close(&decoder);
    buffer_free(&file);
}

static void *place(struct arena *arena, const void *data, size_t size) {
    void *address = arena_take(arena, size, &error);
    check(address);
    if (data)
        check_cuda(cudaMemcpy(address, data, size, cudaMemcpyHostToDevice));
    return address;
}

static struct decode_image place_picture(struct arena *arena, const struct picture *picture) {
    const struct shape shape = picture->image.shape;
    struct decode_image image = {.layout = shape.layout,
                                 .coded_size = (uint32_t)picture->stream.size};
    image.coded = place(arena, picture->stream.data, picture->stream.size);
    image.scratch = place(arena, NULL, (size_t)png_decode_scratch_size(shape));
    image.pixels = whole_view(shape, place(arena, NULL, device_image_size(&DEVICE, shape)),
                              device_pitch(&DEVICE, shape));
    return image;
}

static double seconds_of(struct launch_status (*stage)(const struct decode_batch *),
                         const struct decode_batch *batch) {
    double least = 0;
    for (int run = 0; run < REPEATS; run++) {
        const double start = clock_seconds();
        check(launch_ok(stage(batch), &error));
        check_cuda(cudaDeviceSynchronize());
        const double seconds = clock_seconds() - start;
        least = run == 0 || seconds < least ? seconds : least;
    }
    return least;
}

static void check_pixels(const struct image *expected, struct view pixels) {
    const size_t row_size = (size_t)row_bytes(expected->shape), rows = (size_t)pixels.height;
    struct image found;
    check(image_create(&found, expected->shape, &error));
    check_cuda(cudaMemcpy2D(found.view.data, row_size, pixels.data, (size_t)pixels.pitch, row_size,
                            rows, cudaMemcpyDeviceToHost));
    require(memcmp(found.view.data, expected->view.data, row_size * rows) == 0,
            "the GPU's pixels differ from the CPU's");
    image_free(&found);
}

/* The pictures repeat to fill the batch, each time in memory of their own. */
static void run_batch(struct arena *arena, const struct picture *pictures, int distinct,
                      int count) {
    struct decode_image *images = allocate((size_t)count, sizeof *images, &error);
    check(images);
    double bytes = 0;
    for (int i = 0; i < count; i++) {
        const struct shape shape = pictures[i % distinct].image.shape;
        images[i] = place_picture(arena, &pictures[i % distinct]);
        bytes += (double)(row_bytes(shape) * shape.height);
    }
    const struct decode_batch batch = {NULL, count, images,
                                       place(arena, images, (size_t)count * sizeof *images),
                                       place(arena, NULL, (size_t)count)};
    const double inflate = seconds_of(launch_png_inflate, &batch);
    const double unfilter = seconds_of(launch_png_unfilter, &batch);
    for (int i = (int)max64(count - distinct, 0); i < count; i++)
        check_pixels(&pictures[i % distinct].image, images[i].pixels);
    printf("GPU, batch of %4d: %7.2f GB/s, inflate %.2f ms, unfilter %.2f ms\n", count,
           bytes / (inflate + unfilter) / 1e9, inflate * 1e3, unfilter * 1e3);
    arena_take_back(arena);
    free(images);
}

int main(int argc, char **argv) {
    const int count = argc - 1;
    require(count > 0, "name some PNG files");
    struct gpu *gpu = gpu_open(&DEVICE, &error);
    struct picture *pictures = allocate_zeroed((size_t)count, sizeof *pictures, &error);
    check(gpu && pictures);
    for (int i = 0; i < count; i++)
        load(argv[i + 1], &pictures[i]);
    struct arena arena = {0};
    check(arena_allocate(&arena, gpu->options.memory_budget, gpu->options.memory_budget, &error));
    for (size_t i = 0; i < COUNT_OF(BATCH_SIZES); i++)
        run_batch(&arena, pictures, count, BATCH_SIZES[i]);
    arena_release(&arena);
    for (int i = 0; i < count; i++) {
        buffer_free(&pictures[i].stream);
        image_free(&pictures[i].image);
    }
    free(pictures);
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
