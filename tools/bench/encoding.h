/* Times a format's encoder on one CPU core, and on the GPU in batches, whose bytes it checks. */
#pragma once

#include <string.h>

#include "core/input.h"
#include "core/timing.h"
#include "formats/device_codec.h"
#include "tools/bench/checked.h"

enum { REPEATS = 5, ROW_ALIGNMENT = 16, BUFFER_ALIGNMENT = 256 };

struct picture {
    struct image image;
    struct memory_sink file;
    struct bytes coded; /* the part of the file that the device makes */
    struct encode_needs needs;
};

struct trial {
    const struct format *format;
    const struct device_encoder *encoder;
    struct write_options options;
    int count;
    struct picture *pictures;
    double cpu_seconds;   /* for all of the files */
    double frame_seconds; /* for the host's share of them when the device encodes */
};

static inline void load_picture(const struct trial *trial, const char *path, struct image *image) {
    const struct read_options options = {.max_pixels = DEFAULT_MAX_PIXELS};
    struct buffer file = {0};
    struct decoder decoder;
    const bool ok =
        read_file(path, &file, &error) &&
        decoder_open(&decoder, &(struct input){buffer_bytes(&file), file.size, .descriptor = -1},
                     &options, NULL, &error) &&
        rows_load(decoder.rows, image, &error) &&
        trial->format->check(image->shape, &trial->options, &error);
    if (!ok)
        error_prefix(&error, "%s", path);
    check(ok);
    decoder_close(&decoder);
    buffer_free(&file);
}

/* Times the second of two runs, when the output's memory is there. */
static inline void encode_on_cpu(struct trial *trial, struct picture *picture) {
    const struct metadata none = {0};
    const struct encoding encoding = {picture->image.shape, &none, &trial->options};
    struct buffer *file = &picture->file.buffer;
    struct sink *sink = &picture->file.sink;
    picture->file = memory_sink();
    for (int run = 0; run < 2; run++) {
        file->size = 0;
        const double start = clock_seconds();
        require(trial->encoder->accepts(&encoding, &picture->needs), "the GPU declines a picture");
        check(trial->encoder->write_head(&encoding, sink, &error));
        const size_t head = file->size;
        check(trial->encoder->write_tail(sink, &error));
        const size_t frame = file->size;
        const double framed = clock_seconds();
        struct row_source rows = resident_rows(encoding.shape, picture->image.view);
        file->size = 0;
        check(trial->format->write(&rows, &none, &trial->options, sink, NULL, &error));
        trial->cpu_seconds += run * (clock_seconds() - framed);
        trial->frame_seconds += run * (framed - start);
        picture->coded = (struct bytes){file->data + head, file->size - frame};
    }
}

/* Fills in the rest of a trial that has its format, encoder and options. */
static inline void start_trial(struct trial *trial, int count, char **paths) {
    require(count > 0, "name at least one picture");
    trial->count = count;
    trial->pictures = allocate_zeroed((size_t)count, sizeof *trial->pictures, &error);
    check(trial->pictures);
    for (int i = 0; i < count; i++) {
        load_picture(trial, paths[i], &trial->pictures[i].image);
        encode_on_cpu(trial, &trial->pictures[i]);
    }
}

static inline void end_trial(struct trial *trial) {
    for (int i = 0; i < trial->count; i++) {
        image_free(&trial->pictures[i].image);
        buffer_free(&trial->pictures[i].file.buffer);
    }
    free(trial->pictures);
}

/* The pictures repeat to fill a batch. */
static inline const struct picture *nth_picture(const struct trial *trial, int n) {
    return &trial->pictures[n % trial->count];
}

struct amounts {
    double pixels, pixel_bytes, file_bytes;
};

static inline struct amounts amounts_of(const struct trial *trial, int count) {
    struct amounts sum = {0};
    for (int i = 0; i < count; i++) {
        const struct shape shape = nth_picture(trial, i)->image.shape;
        sum.pixels += (double)(shape.height * shape.width);
        sum.pixel_bytes += (double)(shape.height * row_bytes(shape));
        sum.file_bytes += (double)nth_picture(trial, i)->file.buffer.size;
    }
    return sum;
}

/* Hands out parts of one allocation; without one, it only measures. */
struct arena {
    uint8_t *memory;
    size_t used;
};

static inline void *take(struct arena *arena, size_t size) {
    void *part = arena->memory ? arena->memory + arena->used : NULL;
    arena->used += (size_t)round_up((int64_t)size, BUFFER_ALIGNMENT);
    return part;
}

static inline struct encode_batch lay_out(const struct trial *trial, int count,
                                          struct encode_image *images, struct arena *arena) {
    size_t output_size = 0;
    for (int i = 0; i < count; i++) {
        const struct shape shape = nth_picture(trial, i)->image.shape;
        const struct encode_needs *needs = &nth_picture(trial, i)->needs;
        const int64_t pitch = round_up(row_bytes(shape), ROW_ALIGNMENT);
        images[i].pixels = whole_view(shape, take(arena, (size_t)(pitch * shape.height)), pitch);
        images[i].layout = shape.layout;
        images[i].scratch = take(arena, needs->scratch_size);
        images[i].output_bound = needs->output_bound;
        images[i].settings = needs->settings;
        output_size += needs->output_bound;
    }
    struct encode_batch batch = {.count = count, .images = images};
    batch.device_images = take(arena, (size_t)count * sizeof *images);
    batch.output = take(arena, output_size);
    batch.output_ends = take(arena, (size_t)count * sizeof *batch.output_ends);
    return batch;
}

static inline void upload(const struct trial *trial, const struct encode_batch *batch) {
    for (int i = 0; i < batch->count; i++) {
        const struct image *image = &nth_picture(trial, i)->image;
        const struct view *to = &batch->images[i].pixels;
        const struct view *from =
            i < trial->count ? &image->view : &batch->images[i % trial->count].pixels;
        check_cuda(cudaMemcpy2D(to->data, (size_t)to->pitch, from->data, (size_t)from->pitch,
                                (size_t)row_bytes(image->shape), (size_t)to->height,
                                cudaMemcpyDefault));
    }
    check_cuda(cudaMemcpy((void *)batch->device_images, batch->images,
                          (size_t)batch->count * sizeof *batch->images, cudaMemcpyHostToDevice));
}

/* Gives each image memory of its own. False if they do not fit the GPU. */
static inline bool create_batch(const struct trial *trial, int count, struct encode_batch *batch) {
    struct encode_image *images = allocate_zeroed((size_t)count, sizeof *images, &error);
    check(images);
    struct arena measure = {0}, arena = {0};
    lay_out(trial, count, images, &measure);
    const cudaError_t result = cudaMalloc((void **)&arena.memory, measure.used);
    if (result == cudaErrorMemoryAllocation) {
        free(images);
        return false;
    }
    check_cuda(result);
    *batch = lay_out(trial, count, images, &arena);
    upload(trial, batch);
    return true;
}

static inline void destroy_batch(const struct encode_batch *batch) {
    check_cuda(cudaFree(batch->images[0].pixels.data));
    free((void *)batch->images);
}

/* The last copy of each picture, which is in the right place only if all before it are. */
static inline void check_result(const struct trial *trial, const struct encode_batch *batch) {
    struct buffer found = {0};
    size_t offset = 0;
    for (int i = 0; i < batch->count; i++) {
        const struct bytes expected = nth_picture(trial, i)->coded;
        if (i + trial->count >= batch->count) {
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

/* The least of the repeats, from before the first launch until the device is idle. */
static inline double time_on_gpu(const struct trial *trial, const struct encode_batch *batch) {
    double least = 0;
    for (int run = 0; run < REPEATS; run++) {
        check_cuda(cudaDeviceSynchronize());
        const double start = clock_seconds();
        check_cuda((cudaError_t)trial->encoder->launch(batch).error);
        check_cuda(cudaDeviceSynchronize());
        const double seconds = clock_seconds() - start;
        least = run == 0 || seconds < least ? seconds : least;
    }
    check_result(trial, batch);
    return least;
}
