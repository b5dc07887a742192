/* Filters on your own device memory and stream. Part of cuimg.h. */
#ifndef CUIMG_DEVICE_H
#define CUIMG_DEVICE_H

#include "filters.h"
#include "tensors.h"

CUIMG_BEGIN

typedef struct cuimg_tensor_options {
    struct CUstream_st *stream; /* for a tensor on a GPU */
    uint64_t seed;              /* decides the steps' random choices */
    bool labels;                /* as in cuimg_load_options */
} cuimg_tensor_options;

/* Makes a new tensor where `image` is, which is H x W or H x W x C, of U8, U16 or F32, with any
 * strides, and is only read. A result of one channel is H x W, unless `image` is H x W x 1.
 *
 * On a GPU this only queues work on the stream, to which the result has then been handed. The
 * filter keeps the tables of the last few shapes there, and `context` gives only max_pixels.
 * The filter may be freed while the work is still queued. */
CUIMG_CHECKED bool cuimg_filter_tensor(cuimg_context *context, const cuimg_filter *filter,
                                       const cuimg_tensor *image,
                                       const cuimg_tensor_options *options, cuimg_tensor *result,
                                       cuimg_error *error);

/* For programs that manage all memory themselves: a filter made ready for one shape on one GPU. */
typedef struct cuimg_device_plan cuimg_device_plan;

/* Copies the filter's tables to the GPU, and waits for that. The filter must outlive the plan. */
CUIMG_CHECKED cuimg_device_plan *cuimg_device_plan_create(const cuimg_filter *filter,
                                                          cuimg_shape shape, int gpu_index,
                                                          cuimg_error *error);
/* Only when the GPU has finished every run of it. */
CUIMG_API void cuimg_device_plan_free(cuimg_device_plan *plan);

/* The shape of the result. */
CUIMG_API cuimg_shape cuimg_device_plan_shape(const cuimg_device_plan *plan);

/* The bytes of device memory that a run needs between its steps; often 0. */
CUIMG_API size_t cuimg_device_plan_workspace_size(const cuimg_device_plan *plan);

/* Queues the kernels on `stream` and returns: it does not allocate, wait, or move pixels to or from
 * the host. Pitches and rows are as in a cuimg_image, and are fastest at multiples of 16 bytes. The
 * result must not overlap the input. `workspace` is aligned as cudaMalloc() aligns, or NULL if its
 * size is 0; runs that may execute at the same time need one each. */
CUIMG_CHECKED bool cuimg_device_plan_run(const cuimg_device_plan *plan, const void *input,
                                         size_t input_pitch, void *result, size_t result_pitch,
                                         void *workspace, struct CUstream_st *stream,
                                         cuimg_error *error);

CUIMG_END

#endif
