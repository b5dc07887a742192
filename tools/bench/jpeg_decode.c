/* Times the GPU's JPEG decoder from memory to memory, beside nvJPEG on the hardware engines, and
 * checks its pixels against libjpeg-turbo's. The files repeat to fill the batch. Those that the GPU
 * does not take are left out, and progressive ones are timed apart.
 *
 *     jpeg_decode_bench BATCH_SIZE JPEG...
 */
#include <nvjpeg.h>
#include <string.h>

#include "backend/cuda/arena.h"
#include "formats/jpeg/device_decoder.h"
#include "kernels/jpeg/decode.h"
#include "tools/bench/checked.h"

enum { REPEATS = 3, PEER_BATCH = 126, STREAMS = 4 };

static const struct gpu_options DEVICE = {0};

struct picture {
    struct buffer file;
    struct decode_needs needs;
    uint8_t *coded; /* pinned */
    struct image image;
};

struct group {
    struct picture *pictures;
    int count;
    double stage_seconds, cpu_seconds;
};

static bool is_progressive(const struct decode_needs *needs) {
    struct jpeg_frame frame;
    memcpy(&frame, &needs->settings, sizeof frame);
    return frame.scan_size == 0;
}

static void load(const char *path, struct group *groups) {
    struct picture picture = {0};
    struct decoder decoder;
    check(read_file(path, &picture.file, &error));
    struct input input = input_of_memory(buffer_bytes(&picture.file));
    check(decoder_open(&decoder, &input, &(struct read_options){.max_pixels = DEFAULT_MAX_PIXELS},
                       NULL, &error));
    if (jpeg_device_decoder.accepts(&decoder, &picture.needs)) {
        check_cuda(cudaMallocHost((void **)&picture.coded, picture.needs.coded_size));
        const double start = clock_seconds();
        require(jpeg_device_decoder.stage(&decoder, &picture.needs, picture.coded),
                "a file is damaged");
        const double staged = clock_seconds();
        check(rows_load(decoder.rows, &picture.image, &error));
        struct group *group = &groups[is_progressive(&picture.needs)];
        group->stage_seconds += staged - start;
        group->cpu_seconds += clock_seconds() - staged;
        group->pictures[group->count++] = picture;
    } else {
        buffer_free(&picture.file);
    }
    decoder_close(&decoder);
}

static size_t batch_memory(const struct group *group, int count) {
    size_t size = arena_share_size((size_t)count * sizeof(struct decode_image)) +
                  arena_share_size((size_t)count);
    for (int i = 0; i < count; i++) {
        const struct picture *picture = &group->pictures[i % group->count];
        size += arena_share_size(picture->needs.coded_size) +
                arena_share_size(picture->needs.scratch_size) +
                arena_share_size(device_image_size(&DEVICE, picture->image.shape));
    }
    return size;
}

static void *take(struct arena *arena, size_t size) {
    void *address = arena_take(arena, size, &error);
    check(address);
    return address;
}

/* Each repeat of a picture has memory of its own. */
static struct decode_batch place_batch(struct arena *arena, const struct group *group, int count,
                                       struct decode_image *images) {
    for (int i = 0; i < count; i++) {
        const struct picture *picture = &group->pictures[i % group->count];
        const struct shape shape = picture->image.shape;
        images[i] = (struct decode_image){
            .coded = take(arena, picture->needs.coded_size),
            .scratch = take(arena, picture->needs.scratch_size),
            .pixels = whole_view(shape, take(arena, device_image_size(&DEVICE, shape)),
                                 device_pitch(&DEVICE, shape)),
            .layout = shape.layout,
            .coded_size = (uint32_t)picture->needs.coded_size,
            .settings = picture->needs.settings};
    }
    const size_t size = (size_t)count * sizeof *images;
    struct decode_image *copy = take(arena, size);
    check_cuda(cudaMemcpy(copy, images, size, cudaMemcpyHostToDevice));
    return (struct decode_batch){NULL, count, images, copy, take(arena, (size_t)count)};
}

struct trial {
    const struct group *group;
    struct decode_batch batch;
    cudaStream_t streams[STREAMS];
    nvjpegHandle_t peer;
    nvjpegJpegState_t peer_state;
};

/* In parts, so that the uploads of one overlap the kernels of another. */
static void upload_and_decode(const struct trial *trial) {
    const struct decode_batch *whole = &trial->batch;
    for (int i = 0; i < STREAMS; i++) {
        const int first = whole->count * i / STREAMS, end = whole->count * (i + 1) / STREAMS;
        for (int j = first; j < end; j++)
            check_cuda(cudaMemcpyAsync((void *)whole->images[j].coded,
                                       trial->group->pictures[j % trial->group->count].coded,
                                       whole->images[j].coded_size, cudaMemcpyHostToDevice,
                                       trial->streams[i]));
        const struct decode_batch part = {trial->streams[i], end - first, whole->images + first,
                                          whole->device_images + first, whole->accepted + first};
        check(launch_ok(jpeg_device_decoder.launch(&part), &error));
    }
}

static void decode(const struct trial *trial) {
    check(launch_ok(jpeg_device_decoder.launch(&trial->batch), &error));
}

static void check_peer(nvjpegStatus_t status) {
    require(status == NVJPEG_STATUS_SUCCESS, "nvJPEG failed");
}

static int peer_count(const struct trial *trial) {
    return (int)round_up(trial->batch.count, PEER_BATCH);
}

/* It writes three channels even for gray, so it is given no gray picture's memory. */
static void decode_with_peer(const struct trial *trial) {
    for (int done = 0, next = 0; done < peer_count(trial); done += PEER_BATCH) {
        const unsigned char *files[PEER_BATCH];
        size_t sizes[PEER_BATCH];
        nvjpegImage_t outputs[PEER_BATCH];
        for (int i = 0; i < PEER_BATCH; next = (next + 1) % trial->batch.count) {
            const struct decode_image *image = &trial->batch.images[next];
            const struct buffer *file = &trial->group->pictures[next % trial->group->count].file;
            files[i] = file->data;
            sizes[i] = file->size;
            outputs[i] = (nvjpegImage_t){{image->pixels.data}, {(size_t)image->pixels.pitch}};
            i += image->layout.channels == 3;
        }
        check_peer(nvjpegDecodeBatched(trial->peer, trial->peer_state, files, sizes, outputs,
                                       trial->streams[0]));
    }
}

static double best_seconds(void (*work)(const struct trial *), const struct trial *trial) {
    double least = 0;
    for (int run = 0; run < REPEATS; run++) {
        const double start = clock_seconds();
        work(trial);
        check_cuda(cudaDeviceSynchronize());
        const double seconds = clock_seconds() - start;
        least = run == 0 || seconds < least ? seconds : least;
    }
    return least;
}

static void print_rate(const char *name, int count, double seconds) {
    printf("  %-34s %9.0f files/s %10.1f us a file\n", name, count / seconds,
           1e6 * seconds / count);
}

static void time_peer(struct trial *trial) {
    bool has_colour = false;
    for (int i = 0; i < trial->batch.count; i++)
        has_colour |= trial->batch.images[i].layout.channels == 3;
    if (!has_colour || nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL, 0, &trial->peer)) {
        puts("  nvJPEG is left out: it needs JPEG engines and a colour picture");
        return;
    }
    check_peer(nvjpegJpegStateCreate(trial->peer, &trial->peer_state));
    check_peer(nvjpegDecodeBatchedInitialize(trial->peer, trial->peer_state, PEER_BATCH, 1,
                                             NVJPEG_OUTPUT_RGBI));
    print_rate("nvJPEG, hardware engines", peer_count(trial),
               best_seconds(decode_with_peer, trial));
    check_peer(nvjpegJpegStateDestroy(trial->peer_state));
    check_peer(nvjpegDestroy(trial->peer));
}

static void check_pixels(const struct trial *trial) {
    for (int i = 0; i < trial->batch.count && i < trial->group->count; i++) {
        const struct image *expected = &trial->group->pictures[i].image;
        const struct view pixels = trial->batch.images[i].pixels;
        const size_t row_size = (size_t)row_bytes(expected->shape), rows = (size_t)pixels.height;
        uint8_t accepted;
        struct image found;
        check(image_create(&found, expected->shape, &error));
        check_cuda(cudaMemcpy(&accepted, trial->batch.accepted + i, 1, cudaMemcpyDeviceToHost));
        check_cuda(cudaMemcpy2D(found.view.data, row_size, pixels.data, (size_t)pixels.pitch,
                                row_size, rows, cudaMemcpyDeviceToHost));
        require(accepted, "the GPU declined a file");
        require(memcmp(found.view.data, expected->view.data, row_size * rows) == 0,
                "the GPU's pixels differ from the CPU's");
        image_free(&found);
    }
}

static void time_group(const struct group *group, int batch_size, bool with_peer) {
    struct arena arena = {0};
    const size_t memory = batch_memory(group, batch_size);
    check(arena_allocate(&arena, memory, memory, &error));
    struct decode_image *images = allocate((size_t)batch_size, sizeof *images, &error);
    check(images);
    struct trial trial = {.group = group, .batch = place_batch(&arena, group, batch_size, images)};
    for (int i = 0; i < STREAMS; i++)
        check_cuda(cudaStreamCreate(&trial.streams[i]));
    print_rate("libjpeg-turbo, one core", group->count, group->cpu_seconds);
    print_rate("staging, one core", group->count, group->stage_seconds);
    print_rate("GPU, from host memory", batch_size, best_seconds(upload_and_decode, &trial));
    print_rate("GPU, from device memory", batch_size, best_seconds(decode, &trial));
    check_pixels(&trial);
    if (with_peer)
        time_peer(&trial);
    for (int i = 0; i < STREAMS; i++)
        check_cuda(cudaStreamDestroy(trial.streams[i]));
    free(images);
    arena_release(&arena);
}

static void free_group(const struct group *group) {
    for (int i = 0; i < group->count; i++) {
        buffer_free(&group->pictures[i].file);
        image_free(&group->pictures[i].image);
        check_cuda(cudaFreeHost(group->pictures[i].coded));
    }
    free(group->pictures);
}

int main(int argc, char **argv) {
    const int batch_size = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    require(batch_size > 0, "give the size of the batch, then the files");
    struct gpu *gpu = gpu_open(&DEVICE, &error);
    struct group groups[2] = {{.pictures = allocate((size_t)argc, sizeof(struct picture), &error)},
                              {.pictures = allocate((size_t)argc, sizeof(struct picture), &error)}};
    check(gpu && groups[0].pictures && groups[1].pictures);
    for (int i = 2; i < argc; i++)
        load(argv[i], groups);
    for (int progressive = 0; progressive < 2; progressive++) {
        const struct group *group = &groups[progressive];
        if (group->count > 0) {
            printf("%d %s files\n", group->count, progressive ? "progressive" : "sequential");
            time_group(group, batch_size, !progressive);
        }
        free_group(group);
    }
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
