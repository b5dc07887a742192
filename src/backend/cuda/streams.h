/* Device memory, streams and events, for the code outside this folder, which is also built without
 * CUDA. A stream is a cudaStream_t, and may be the caller's own. */
#pragma once

#include "backend/cuda/gpu.h"
#include "kernels/ops/tensor/tensor.h"

void *gpu_allocate(const struct gpu *gpu, size_t size, cuimg_error *error);
/* Waits until the device is idle. `event` may be NULL. */
void gpu_free(const struct gpu *gpu, void *memory, void *event);

void *gpu_stream_create(const struct gpu *gpu, cuimg_error *error);
void gpu_stream_destroy(const struct gpu *gpu, void *stream);
/* A number that, unlike the handle, no later stream will have. Refuses a stream that is being
 * captured into a graph, whose memory would have to last as long as the graph. */
bool gpu_stream_id(const struct gpu *gpu, void *stream, uint64_t *id, cuimg_error *error);
/* Sleeps until the stream is idle. */
bool gpu_stream_finish(const struct gpu *gpu, void *stream, cuimg_error *error);

/* Each creates `*event` if that is NULL, and makes it follow the work queued so far: on one stream,
 * or on all of the device's. A driver older than CUDA 12.5 can do the latter only by waiting. */
bool gpu_mark_stream(const struct gpu *gpu, void *stream, void **event, cuimg_error *error);
bool gpu_mark_all_streams(const struct gpu *gpu, void **event, cuimg_error *error);

/* Also if the device has failed. */
bool gpu_has_passed(const struct gpu *gpu, void *event);
bool gpu_queue_after(const struct gpu *gpu, void *stream, void *event, cuimg_error *error);

/* From now on this thread's calls do not break another thread's capture of a graph. */
void gpu_ignore_captures(const struct gpu *gpu);

/* These two only queue work. */
bool gpu_pack(const struct gpu *gpu, void *stream, const struct packing *packing,
              cuimg_error *error);
bool gpu_make_dense(const struct gpu *gpu, void *stream, const struct strided_image *image,
                    uint8_t *dense, cuimg_error *error);

/* Waits for `event`, unless that is NULL, and then for the copy. */
bool gpu_download(const struct gpu *gpu, void *event, void *to, struct bytes from,
                  cuimg_error *error);
