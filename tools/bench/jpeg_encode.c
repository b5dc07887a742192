/* Times the JPEG encoder at quality 92 and 4:2:0, from device memory to device memory, beside
 * nvJPEG on 16 threads. The pictures repeat to fill the batch.
 *
 *     jpeg_encode_bench BATCH_SIZE PICTURE...
 */
#include <nvjpeg.h>

#include "core/pool.h"
#include "formats/jpeg/device_encoder.h"
#include "formats/jpeg/jpeg.h"
#include "tools/bench/encoding.h"

enum { PEER_THREADS = 16, PEER_HEADER_ROOM = 4096 };

struct peer_thread {
    cudaStream_t stream;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t gray, colour;
    uint8_t *output;
};

struct peer {
    nvjpegHandle_t handle;
    const struct encode_batch *batch;
    size_t output_size;
    struct peer_thread threads[PEER_THREADS];
};

static void check_peer(nvjpegStatus_t status) {
    require(status == NVJPEG_STATUS_SUCCESS, "nvJPEG failed");
}

static nvjpegEncoderParams_t peer_params(const struct peer *peer, cudaStream_t stream,
                                         nvjpegChromaSubsampling_t sampling) {
    nvjpegEncoderParams_t params;
    check_peer(nvjpegEncoderParamsCreate(peer->handle, &params, stream));
    check_peer(nvjpegEncoderParamsSetQuality(params, DEFAULT_QUALITY, stream));
    check_peer(nvjpegEncoderParamsSetSamplingFactors(params, sampling, stream));
    return params;
}

static void start_peer(struct peer *peer, const struct encode_batch *batch) {
    *peer = (struct peer){.batch = batch};
    for (int i = 0; i < batch->count; i++)
        peer->output_size = (size_t)max64(
            (int64_t)peer->output_size, (int64_t)batch->images[i].output_bound + PEER_HEADER_ROOM);
    check_peer(nvjpegCreateSimple(&peer->handle));
    for (int i = 0; i < PEER_THREADS; i++) {
        struct peer_thread *thread = &peer->threads[i];
        check_cuda(cudaStreamCreateWithFlags(&thread->stream, cudaStreamNonBlocking));
        check_peer(nvjpegEncoderStateCreate(peer->handle, &thread->state, thread->stream));
        thread->gray = peer_params(peer, thread->stream, NVJPEG_CSS_GRAY);
        thread->colour = peer_params(peer, thread->stream, NVJPEG_CSS_420);
        check_cuda(cudaMalloc((void **)&thread->output, peer->output_size));
    }
}

static void end_peer(const struct peer *peer) {
    for (int i = 0; i < PEER_THREADS; i++) {
        const struct peer_thread *thread = &peer->threads[i];
        check_cuda(cudaFree(thread->output));
        check_peer(nvjpegEncoderParamsDestroy(thread->gray));
        check_peer(nvjpegEncoderParamsDestroy(thread->colour));
        check_peer(nvjpegEncoderStateDestroy(thread->state));
        check_cuda(cudaStreamDestroy(thread->stream));
    }
    check_peer(nvjpegDestroy(peer->handle));
}

static void encode_with_peer(void *context, int64_t index, int slot) {
    const struct peer *peer = context;
    const struct peer_thread *thread = &peer->threads[slot];
    const struct encode_image *image = &peer->batch->images[index];
    const nvjpegImage_t source = {{image->pixels.data}, {(size_t)image->pixels.pitch}};
    const int width = (int)image->pixels.width, height = (int)image->pixels.height;
    check_peer(image->layout.channels == 1
                   ? nvjpegEncodeYUV(peer->handle, thread->state, thread->gray, &source,
                                     NVJPEG_CSS_GRAY, width, height, thread->stream)
                   : nvjpegEncodeImage(peer->handle, thread->state, thread->colour, &source,
                                       NVJPEG_INPUT_RGBI, width, height, thread->stream));
    size_t size = peer->output_size;
    check_peer(nvjpegEncodeRetrieveBitstreamDevice(peer->handle, thread->state, thread->output,
                                                   &size, thread->stream));
    check_cuda(cudaStreamSynchronize(thread->stream));
}

/* The least of the repeats. */
static double time_peer(const struct encode_batch *batch) {
    struct peer peer;
    start_peer(&peer, batch);
    struct pool *pool = pool_create(PEER_THREADS, &error);
    check(pool);
    double least = 0;
    for (int run = 0; run < REPEATS; run++) {
        const double start = clock_seconds();
        pool_for(pool, batch->count, encode_with_peer, &peer);
        const double seconds = clock_seconds() - start;
        least = run == 0 || seconds < least ? seconds : least;
    }
    pool_destroy(pool);
    end_peer(&peer);
    return least;
}

static void print_rate(const char *name, const struct trial *trial, int count, double seconds) {
    printf("%-24s %8.2f Gpx/s %9.0f images/s\n", name,
           amounts_of(trial, count).pixels / seconds / 1e9, count / seconds);
}

int main(int argc, char **argv) {
    const int batch_size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    require(batch_size > 0, "give the size of the batch, then the pictures");
    struct trial trial = {&jpeg_format, &jpeg_device_encoder, .options.quality = DEFAULT_QUALITY};
    start_trial(&trial, argc - 2, argv + 2);
    const struct amounts amounts = amounts_of(&trial, trial.count);
    printf("%d pictures, %.2f bits a pixel; the host's share is %.1f us a file\n", trial.count,
           8 * amounts.file_bytes / amounts.pixels, 1e6 * trial.frame_seconds / trial.count);
    print_rate("libjpeg-turbo, one core", &trial, trial.count, trial.cpu_seconds);

    struct encode_batch batch;
    require(create_batch(&trial, batch_size, &batch), "the batch does not fit the GPU");
    const double ours = time_on_gpu(&trial, &batch);
    print_rate("cuimg", &trial, batch_size, ours);
    const double theirs = time_peer(&batch);
    print_rate("nvJPEG, 16 threads", &trial, batch_size, theirs);
    printf("cuimg is %.1f times as fast, and has libjpeg-turbo's bytes\n", theirs / ours);
    destroy_batch(&batch);
    end_trial(&trial);
    return EXIT_SUCCESS;
}
