/* Times the PNG encoder on one CPU core, and on the GPU in batches, whose bytes it checks against
 * the CPU's. Rates count the bytes of the pixels.
 *
 *     png_encode_bench PICTURE...
 */
#include <string.h>

#include "core/input.h"
#include "core/timing.h"
#include "formats/png/encoder.h"
#include "formats/png/png.h"
#include "kernels/png/encode.h"
#include "tools/bench/checked.h"

enum { REPEATS = 5, ROW_ALIGNMENT = 16, BUFFER_ALIGNMENT = 256 };

static const int BATCH_SIZES[] = {50, 250, 2000};

struct picture {
    struct image image;
    struct memory_sink encoded;
};

static void load_picture(const char *path, struct image *image) {
    const struct read_options options = {.max_pixels = DEFAULT_MAX_PIXELS};
    struct buffer file = {0};
    struct decoder decoder;
    const bool ok =
        read_file(path, &file, &error) &&
        decoder_open(&decoder, &(struct input){buffer_bytes(&file), file.size, .descriptor = -1},
                     &options, NULL, &error) &&
        rows_load(decoder.rows, image, &error) &&
        png_format.check(image->shape, &(struct write_options){0}, &error);
    if (!ok)
        error_prefix(&error, "%s", path);
    check(ok);
    decoder_close(&decoder);
    buffer_free(&file);
}

static double bytes_of_pixels(const struct picture *picture) {
    return (double)(picture->image.shape.height * row_bytes(picture->image.shape));
}

/* Returns the seconds of the second of two runs, when the output's memory is there. */
static double encode_on_cpu(struct picture *picture) {
    picture->encoded = memory_sink();
    double start = 0;
    for (int run = 0; run < 2; run++) {
        struct row_source rows = resident_rows(picture->image.shape, picture->image.view);
        picture->encoded.buffer.size = 0;
        start = clock_seconds();
        check(encode_png_pixels(&rows, false, &picture->encoded.sink, NULL, &error));
    }
    return clock_seconds() - start;
}

/* Hands out parts of one allocation; without one, it only measures. */
struct arena {
    uint8_t *memory;
    size_t used;
};

static void *take(struct arena *arena, size_t size) {
    void *part = arena->memory ? arena->memory + arena->used : NULL;
    arena->used += (size_t)round_up((int64_t)size, BUFFER_ALIGNMENT);
    return part;
}

/* The pictures repeat to fill the batch, each time in memory of their own. */
static struct encode_batch lay_out(const struct picture *pictures, int distinct, int count,
                                   struct encode_image *images, struct arena *arena) {
    size_t output_size = 0;
    for (int i = 0; i < count; i++) {
        const struct shape shape = pictures[i % distinct].image.shape;
        const int64_t pitch = round_up(row_bytes(shape), ROW_ALIGNMENT);
        images[i].pixels = whole_view(shape, take(arena, (size_t)(pitch * shape.height)), pitch);
        images[i].layout = shape.layout;
        images[i].scratch = take(arena, png_encode_scratch_size(shape));
        output_size += png_encode_output_bound(shape);
    }
    struct encode_batch batch = {.count = count, .images = images};
    batch.device_images = take(arena, (size_t)count * sizeof *images);
    batch.output = take(arena, output_size);
    batch.output_ends = take(arena, (size_t)count * sizeof *batch.output_ends);
    return batch;
}

static void upload(const struct picture *pictures, int distinct, const struct encode_batch *batch) {
    for (int i = 0; i < batch->count; i++) {
        const struct image *image = &pictures[i % distinct].image;
        const struct view *to = &batch->images[i].pixels;
        const struct view *from = i < distinct ? &image->view : &batch->images[i % distinct].pixels;
        check_cuda(cudaMemcpy2D(to->data, (size_t)to->pitch, from->data, (size_t)from->pitch,
                                (size_t)row_bytes(image->shape), (size_t)to->height,
                                cudaMemcpyDefault));
    }
    check_cuda(cudaMemcpy((void *)batch->device_images, batch->images,
                          (size_t)batch->count * sizeof *batch->images, cudaMemcpyHostToDevice));
}

/* The least of the repeats, from before the first launch until the device is idle. */
static double time_on_gpu(const struct encode_batch *batch) {
    double least = 0;
    for (int run = 0; run < REPEATS; run++) {
        check_cuda(cudaDeviceSynchronize());
        const double start = clock_seconds();
        check_cuda((cudaError_t)launch_png_encode(batch).error);
        check_cuda(cudaDeviceSynchronize());
        const double seconds = clock_seconds() - start;
        least = run == 0 || seconds < least ? seconds : least;
    }
    return least;
}

/* The last copy of each picture, which is in the right place only if all before it are. */
static void check_result(const struct picture *pictures, int distinct,
                         const struct encode_batch *batch) {
    struct buffer found = {0};
    size_t offset = 0;
    for (int i = 0; i < batch->count; i++) {
        const struct bytes expected = buffer_bytes(&pictures[i % distinct].encoded.buffer);
        if (i + distinct >= batch->count) {
            check(buffer_reserve(&found, expected.size, &error));
            check_cuda(cudaMemcpy(found.data, batch->output + offset, expected.size,
                                  cudaMemcpyDeviceToHost));
            require(memcmp(found.data, expected.data, expected.size) == 0,
                    "the GPU's bytes differ from the CPU's");
        }
        offset += expected.size;
    }
    buffer_free(&found);
}

static void run_batch(const struct picture *pictures, int distinct, int count) {
    struct encode_image *images = allocate_zeroed((size_t)count, sizeof *images, &error);
    check(images);
    struct arena measure = {0}, arena = {0};
    lay_out(pictures, distinct, count, images, &measure);
    if (cudaMalloc((void **)&arena.memory, measure.used) == cudaErrorMemoryAllocation) {
        printf("GPU, batch of %4d: does not fit\n", count);
    } else {
        check_cuda(cudaGetLastError());
        const struct encode_batch batch = lay_out(pictures, distinct, count, images, &arena);
        upload(pictures, distinct, &batch);
        const double seconds = time_on_gpu(&batch);
        check_result(pictures, distinct, &batch);
        double bytes = 0;
        for (int i = 0; i < count; i++)
            bytes += bytes_of_pixels(&pictures[i % distinct]);
        printf("GPU, batch of %4d: %7.2f GB/s, %.3f ms\n", count, bytes / seconds / 1e9,
               seconds * 1e3);
        check_cuda(cudaFree(arena.memory));
    }
    free(images);
}

int main(int argc, char **argv) {
    const int count = argc - 1;
    require(count > 0, "name at least one picture");
    struct picture *pictures = allocate_zeroed((size_t)count, sizeof *pictures, &error);
    check(pictures);
    double bytes = 0, encoded = 0, seconds = 0;
    for (int i = 0; i < count; i++) {
        load_picture(argv[i + 1], &pictures[i].image);
        seconds += encode_on_cpu(&pictures[i]);
        bytes += bytes_of_pixels(&pictures[i]);
        encoded += (double)pictures[i].encoded.buffer.size;
    }
    printf("%d pictures, encoded to %.1f%%\n", count, 100 * encoded / bytes);
    printf("CPU, one core:      %7.2f GB/s\n", bytes / seconds / 1e9);
    for (size_t i = 0; i < COUNT_OF(BATCH_SIZES); i++)
        run_batch(pictures, count, BATCH_SIZES[i]);
    for (int i = 0; i < count; i++) {
        image_free(&pictures[i].image);
        buffer_free(&pictures[i].encoded.buffer);
    }
    free(pictures);
    return EXIT_SUCCESS;
}
