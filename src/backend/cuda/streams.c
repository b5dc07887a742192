#include "backend/cuda/streams.h"

#include <time.h>

#include "backend/cuda/queue.h"

enum { POLL_NANOSECONDS = 50000 };

/* For `return device_enter(...) && left(...)`. */
static bool left(bool ok) {
    device_leave();
    return ok;
}

void *gpu_allocate(const struct gpu *gpu, size_t size, cuimg_error *error) {
    if (!device_enter(gpu, error))
        return NULL;
    void *memory = device_allocate(size, error);
    device_leave();
    return memory;
}

void gpu_free(const struct gpu *gpu, void *memory, void *event) {
    if (!device_enter(gpu, &(cuimg_error){0}))
        return;
    if (event)
        (void)cudaEventDestroy(event);
    (void)cudaFree(memory);
    device_leave();
}

void *gpu_stream_create(const struct gpu *gpu, cuimg_error *error) {
    struct queue queue;
    return device_enter(gpu, error) && left(queue_create(&queue, NULL, error)) ? queue.stream
                                                                               : NULL;
}

void gpu_stream_destroy(const struct gpu *gpu, void *stream) {
    if (!device_enter(gpu, &(cuimg_error){0}))
        return;
    queue_destroy(&(struct queue){.stream = stream});
    device_leave();
}

static bool identify(cudaStream_t stream, uint64_t *id, cuimg_error *error) {
    const char *action = "examining the stream";
    enum cudaStreamCaptureStatus capture;
    if (!cuda_ok(cudaStreamIsCapturing(stream, &capture), action, error))
        return false;
    if (capture != cudaStreamCaptureStatusNone)
        return fail(error, CUIMG_ERROR_USAGE, "tensors cannot be captured into a CUDA graph");
    unsigned long long number = 0;
    const bool ok = cuda_ok(cudaStreamGetId(stream, &number), action, error);
    *id = number;
    return ok;
}

bool gpu_stream_id(const struct gpu *gpu, void *stream, uint64_t *id, cuimg_error *error) {
    return device_enter(gpu, error) && left(identify(stream, id, error));
}

/* cudaStreamSynchronize() would keep a core busy. */
bool gpu_stream_finish(const struct gpu *gpu, void *stream, cuimg_error *error) {
    if (!device_enter(gpu, error))
        return false;
    cudaError_t result;
    while ((result = cudaStreamQuery(stream)) == cudaErrorNotReady)
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    return left(cuda_ok(result, "running the kernels", error));
}

static bool provide_event(void **event, cuimg_error *error) {
    cudaEvent_t created = *event;
    if (!created && !cuda_ok(cudaEventCreateWithFlags(&created, cudaEventDisableTiming),
                             "creating an event", error))
        return false;
    *event = created;
    return true;
}

bool gpu_mark_stream(const struct gpu *gpu, void *stream, void **event, cuimg_error *error) {
    return device_enter(gpu, error) &&
           left(provide_event(event, error) &&
                cuda_ok(cudaEventRecord(*event, stream), "recording an event", error));
}

static cudaError_t (*record_context)(struct CUctx_st *context, cudaEvent_t event);

static void look_up_record_context(void) {
#if CUDART_VERSION >= 12050
    (void)cudaGetDriverEntryPointByVersion("cuCtxRecordEvent", (void **)&record_context, 12050,
                                           cudaEnableDefault, NULL);
#endif
}

bool gpu_mark_all_streams(const struct gpu *gpu, void **event, cuimg_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_record_context);
    return device_enter(gpu, error) &&
           left(provide_event(event, error) &&
                cuda_ok(record_context ? record_context(gpu->context, *event)
                                       : cudaDeviceSynchronize(),
                        "following the other streams", error));
}

bool gpu_has_passed(const struct gpu *gpu, void *event) {
    return !device_enter(gpu, &(cuimg_error){0}) ||
           left(cudaEventQuery(event) != cudaErrorNotReady);
}

bool gpu_queue_after(const struct gpu *gpu, void *stream, void *event, cuimg_error *error) {
    return device_enter(gpu, error) &&
           left(cuda_ok(cudaStreamWaitEvent(stream, event, 0), "ordering two streams", error));
}

void gpu_ignore_captures(const struct gpu *gpu) {
    static _Thread_local bool ignores;
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    if (!ignores && device_enter(gpu, &(cuimg_error){0}))
        ignores = left(cudaThreadExchangeStreamCaptureMode(&mode) == cudaSuccess);
}

bool gpu_pack(const struct gpu *gpu, void *stream, const struct packing *packing,
              cuimg_error *error) {
    return device_enter(gpu, error) && left(launch_ok(launch_pack(packing, stream), error));
}

bool gpu_make_dense(const struct gpu *gpu, void *stream, const struct strided_image *image,
                    uint8_t *dense, cuimg_error *error) {
    return device_enter(gpu, error) &&
           left(launch_ok(launch_make_dense(image, dense, stream), error));
}

bool gpu_download(const struct gpu *gpu, void *event, void *to, struct bytes from,
                  cuimg_error *error) {
    if (!device_enter(gpu, error))
        return false;
    struct queue queue;
    const bool ok = queue_create(&queue, NULL, error) &&
                    (!event || gpu_queue_after(gpu, queue.stream, event, error)) &&
                    queue_copy(&queue, to, from.data, from.size, cudaMemcpyDeviceToHost, error) &&
                    queue_wait(&queue, error);
    queue_destroy(&queue);
    return left(ok);
}
